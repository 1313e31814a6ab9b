package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"

	"canids/can"
	"canids/detect/jury"
	"canids/detect/structure"
)

var recipe = jury.Recipe{Seed: 1, Widths: []int{48, 16}, Epochs: 10, Jurors: 5, Blur: 0.25}

// falseAlarmCost is how many misses a false alarm is as bad as.
const falseAlarmCost = 8

// empanel fits a rough jury to find the innocent cases that are hard, and then the real one.
func empanel(drives []drive, path string) error {
	const hard = -6 * 8
	training, heldOut := drives[:len(drives)*3/4], drives[len(drives)*3/4:]
	sketch := recipe
	sketch.Epochs, sketch.Jurors = 3, 1
	rough := jury.Fit(structure.Facts(), draw(training, func([]int8) bool { return false }), sketch)
	trained := jury.Fit(structure.Facts(), draw(training, func(facts []int8) bool { return rough.Weigh(facts) > hard }), recipe)
	try(trained, heldOut)
	file, err := json.Marshal(trained)
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(file, '\n'), 0o644)
}

// draw takes every guilty case and every hard one, and a few of the rest to stand for them all.
func draw(drives []drive, isHard func(facts []int8) bool) (cases []jury.Case) {
	const oneIn = 24
	random := rand.New(rand.NewPCG(1, 1))
	for _, d := range drives {
		for _, h := range d.Hearings {
			switch {
			case h.Guilty:
			case isHard(h.Facts):
				h.Weight *= falseAlarmCost
			case random.IntN(oneIn) == 0:
				h.Weight *= falseAlarmCost * oneIn
			default:
				continue
			}
			cases = append(cases, h.Case)
		}
	}
	return cases
}

// try prints what the jury alone makes of drives, at several standards of proof.
func try(j *jury.Jury, drives []drive) {
	const oneIncident = 15 * can.Second
	standards := []int32{8, 16, 20, 24, 28, 32, 36, 40, 48}
	attacks, caught, wrong := 0, make([]int, len(standards)), make([]int, len(standards))
	for _, d := range drives {
		attacks += d.Attacks
		gravest, quietFrom := slices.Repeat([]int32{-1}, d.Attacks), make([]can.Micros, len(standards))
		for _, h := range d.Hearings {
			odds := j.Weigh(h.Facts)
			if h.Guilty {
				gravest[h.Attack] = max(gravest[h.Attack], odds)
				continue
			}
			for i, standard := range standards {
				if odds >= standard && h.Now >= quietFrom[i] {
					wrong[i], quietFrom[i] = wrong[i]+1, h.Now+oneIncident
				}
			}
		}
		for i, standard := range standards {
			caught[i] += len(slices.DeleteFunc(slices.Clone(gravest), func(odds int32) bool { return odds < standard }))
		}
	}
	fmt.Printf("%d held-out vehicles, %.0f simulated hours, %d masquerades\n", len(drives), float64(len(drives))*driveLength.Seconds()/3600, attacks)
	for i, standard := range standards {
		fmt.Printf("odds of %d: %.1f%% caught, %d false\n", standard, 100*float64(caught[i])/float64(attacks), wrong[i])
	}
}
