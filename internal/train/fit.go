package train

import (
	"context"
	"math"
	"math/rand/v2"
	"sync"

	"canids/model/float"
)

const (
	batchSize = 96
	// shards is fixed, so that sums are taken in the same order whatever the number of cores.
	shards = 2
)

// fit runs steps of Adam over the sequences, in a seeded order, calling report ten times.
func fit(ctx context.Context, network *float.Network, sequences []float.Sequence, steps int, rate float64, random *rand.Rand,
	report func(step int, loss float64),
) error {
	var workers [shards]*float.Backprop
	for i := range workers {
		workers[i] = float.NewBackprop(network)
	}
	var adam float.Adam
	var losses [shards]float64
	var order []int
	for step := range steps {
		if err := ctx.Err(); err != nil {
			return err
		}
		for len(order) < batchSize {
			order = append(order, random.Perm(len(sequences))...)
		}
		var done sync.WaitGroup
		for shard, worker := range workers {
			done.Go(func() {
				worker.Reset()
				for i := shard; i < batchSize; i += shards {
					losses[shard] += worker.Add(sequences[order[i]])
				}
			})
		}
		done.Wait()
		order = order[batchSize:]

		gradient := workers[0].Gradient
		for i := range gradient {
			for _, worker := range workers[1:] {
				gradient[i] += worker.Gradient[i]
			}
			gradient[i] /= batchSize * 4
		}
		progress := float64(step) / float64(steps)
		adam.Step(network.Parameters, gradient, rate*min(progress*50+0.01, (1+math.Cos(math.Pi*progress))/2))

		if every := max(steps/10, 1); (step+1)%every == 0 {
			total := 0.0
			for _, loss := range losses {
				total += loss
			}
			report(step+1, total/float64(every*batchSize))
			clear(losses[:])
		}
	}
	return nil
}
