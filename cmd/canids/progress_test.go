package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheProgressBarFitsItsLine(t *testing.T) {
	assert.Equal(t, " 25% [#####               ] 6s left  drive.log", progressBar("drive.log", 25, 100, 2*time.Second, 80))
	assert.Equal(t, "100% [####################] 0s left  f", progressBar("fürst.log", 100, 100, time.Second, 39))
	assert.Empty(t, progressBar("drive.log", 0, 100, time.Second, 0))
}
