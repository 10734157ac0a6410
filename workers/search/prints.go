package search

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/foray/foray/workers"
)

// maxInlinePrints is how many fingerprints a record holds itself. A real site has thousands of
// addresses, which seldom change, and a record is copied into journals and logs by every run.
const maxInlinePrints = 256

// storePrints returns a short set of fingerprints as it is, and a long one as the name of a blob.
func storePrints(ctx context.Context, t *workers.Task, prints []uint32) (inline []uint32, blob string, err error) {
	if len(prints) <= maxInlinePrints {
		return prints, "", nil
	}
	var data []byte
	// In order, the same set is the same blob.
	for _, p := range slices.Sorted(slices.Values(prints)) {
		data = binary.LittleEndian.AppendUint32(data, p)
	}
	blob, err = t.Store(ctx, data)
	return nil, blob, err
}

// loadPrints adds to set what storePrints returned.
func loadPrints(ctx context.Context, t *workers.Task, set map[uint32]bool, inline []uint32, blob string) error {
	for _, p := range inline {
		set[p] = true
	}
	if blob == "" {
		return nil
	}
	data, err := t.Load(ctx, blob)
	for ; len(data) >= 4; data = data[4:] {
		set[binary.LittleEndian.Uint32(data)] = true
	}
	return err
}
