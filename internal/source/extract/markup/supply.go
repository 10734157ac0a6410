package markup

import (
	"sync"
)

type nodeBatch [128]node

var nodeBatches = sync.Pool{New: func() any { return new(nodeBatch) }}

// nodeSupply hands out the nodes of one page's trees, and passes them on to the next page.
type nodeSupply struct {
	batches []*nodeBatch
	spare   []node
}

func (s *nodeSupply) take() *node {
	if len(s.spare) == 0 {
		batch := nodeBatches.Get().(*nodeBatch)
		s.batches = append(s.batches, batch)
		s.spare = batch[:]
	}
	n := &s.spare[0]
	s.spare = s.spare[1:]
	return n
}

// release ends the life of every node that was taken.
func (s *nodeSupply) release() {
	for _, batch := range s.batches {
		clear(batch[:])
		nodeBatches.Put(batch)
	}
	*s = nodeSupply{}
}
