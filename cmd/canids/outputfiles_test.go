package main

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnOutputNamedGzIsPacked(t *testing.T) {
	plain := filepath.Join(t.TempDir(), "verdicts.csv")
	for _, path := range []string{plain, plain + ".gz"} {
		runCommand(t, "replay", "--verdicts", path, "../../testdata/attacks.csv.gz")
	}
	want, err := os.ReadFile(plain)
	require.NoError(t, err)
	file, err := os.Open(plain + ".gz")
	require.NoError(t, err)
	defer file.Close()
	unpacker, err := gzip.NewReader(file)
	require.NoError(t, err)
	got, err := io.ReadAll(unpacker)
	require.NoError(t, err)
	require.Equal(t, want, got)
}
