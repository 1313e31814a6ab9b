package store

import "bytes"

// pieces are whole lines, left where they lie in the ring: a copy would double its memory at each alert.
type pieces [][]byte

func (p pieces) size() (size int64) {
	for _, piece := range p {
		size += int64(len(piece))
	}
	return size
}

func (p pieces) count() (lines int64) {
	for _, piece := range p {
		lines += int64(bytes.Count(piece, []byte{'\n'}))
	}
	return lines
}

// fitting is the first lines, as many as there is room for.
func (p pieces) fitting(room int64) pieces {
	for i, piece := range p {
		if int64(len(piece)) > room {
			return append(p[:i:i], piece[:bytes.LastIndexByte(piece[:max(room, 0)], '\n')+1])
		}
		room -= int64(len(piece))
	}
	return p
}
