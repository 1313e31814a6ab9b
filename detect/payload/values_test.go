package payload

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"canids/can"
)

func TestValueSetsKnowTheirMembers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		plain := rapid.SliceOfN(rapid.Uint16(), 0, 2*can.MaxLen).Draw(t, "sets")
		sets := make(valueSets, (len(plain)+15)/16)
		for at, set := range plain {
			for value := range byte(16) {
				if set>>value&1 != 0 {
					sets.add(at, value)
				}
			}
		}
		var frame can.Frame
		frame.Len = uint8(copy(frame.Data[:], rapid.SliceOfN(rapid.Byte(), 0, can.MaxLen).Draw(t, "payload")))
		var count int32
		var holds [can.MaxLen]bool
		for at, set := range plain[:min(len(plain), 2*int(frame.Len))] {
			if set>>(frame.Data[at/2]>>(4-at%2*4)&15)&1 != 0 {
				count, holds[at/2] = count+1, true
			}
		}
		require.Equal(t, count, sets.count(&frame))
		var other can.Frame
		var want [2]int
		for at, held := range holds {
			if other.Data[at] = frame.Data[at] ^ byte(at%3); held && at%3 != 0 {
				want = [2]int{want[0] + 1, at}
			}
		}
		unusual, last := sets.unusual(&frame, &other)
		require.Equal(t, want, [2]int{unusual, last})
		sets.remove(frame.Payload())
		require.Zero(t, sets.count(&frame))
	})
}
