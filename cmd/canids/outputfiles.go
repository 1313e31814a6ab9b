package main

import (
	"errors"
	"io"

	"canids/internal/pipeline"
	"canids/internal/safefile"
	"canids/trace/tracefile"
)

// outputFiles are outputs that replace their files only when all has gone well.
type outputFiles struct {
	outputs []pipeline.Output
	files   []*safefile.File
	flushes []func() error
}

func (o *outputFiles) add(path string, start func(io.Writer) (pipeline.Output, func() error)) error {
	if path == "" {
		return nil
	}
	file, err := safefile.Create(path, 0o600)
	if err != nil {
		return err
	}
	packer := tracefile.Pack(path, file)
	output, end := start(packer)
	flush := func() error { return errors.Join(end(), packer.Close()) }
	o.outputs, o.files, o.flushes = append(o.outputs, output), append(o.files, file), append(o.flushes, flush)
	return nil
}

// commit keeps the other files if one cannot be written.
func (o *outputFiles) commit() (failures error) {
	for i, file := range o.files {
		err := o.flushes[i]()
		if err == nil {
			err = file.Commit()
		}
		if !isReaderGone(err) {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

func (o *outputFiles) discard() {
	for _, file := range o.files {
		file.Discard()
	}
}
