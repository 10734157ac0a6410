package fetch

import (
	"bytes"
	"io"
	"sync"
)

const pieceBytes = 32 << 10

var sparePieces = sync.Pool{New: func() any { return new([pieceBytes]byte) }}

// pieces gathers a body of unknown length. A buffer that doubles would leave three times its size as garbage.
type pieces struct {
	list [][]byte
	size int64
}

// readFrom reads until the body has limit bytes, or r ends.
func (p *pieces) readFrom(r io.Reader, limit int64) error {
	for p.size < limit {
		if p.size == int64(len(p.list))*pieceBytes {
			p.list = append(p.list, sparePieces.Get().(*[pieceBytes]byte)[:0])
		}
		last := &p.list[len(p.list)-1]
		free := (*last)[len(*last):pieceBytes]
		n, err := r.Read(free[:min(int64(len(free)), limit-p.size)])
		*last = (*last)[:len(*last)+n]
		p.size += int64(n)
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// join returns the body, and empties p.
func (p *pieces) join() []byte {
	body := bytes.Join(p.list, nil)
	for _, piece := range p.list {
		sparePieces.Put((*[pieceBytes]byte)(piece[:pieceBytes]))
	}
	*p = pieces{}
	return body
}
