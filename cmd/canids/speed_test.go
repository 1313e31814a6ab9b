package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkReplay judges simulated CSV files from end to end. Its CPU profile can guide the compiler.
func BenchmarkReplay(b *testing.B) {
	b.Chdir(b.TempDir())
	run := func(line string) {
		root := newRootCommand()
		root.SetArgs(strings.Fields(line))
		root.SetOut(io.Discard)
		root.SetErr(io.Discard)
		require.NoError(b, root.ExecuteContext(b.Context()))
	}
	run("sim --vehicle 9 --seed 1 --duration 70s --benign -o benign.csv")
	run("sim --vehicle 9 --seed 2 --duration 280s -o attacked.csv")
	run("learn -o car.json benign.csv")
	for b.Loop() {
		run("replay --profile car.json attacked.csv")
	}
}
