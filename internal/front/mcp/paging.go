package mcp

import (
	"encoding/json"
	"fmt"
)

// pageBytes bounds the items of one answer: about 6,000 tokens of English.
const pageBytes = 24 << 10

// page returns the items from an offset that fit pageBytes, at least one, and the next offset or zero.
func page[T any](items []T, offset int) (shown []T, next int, err error) {
	if offset < 0 || offset > len(items) {
		return nil, 0, fmt.Errorf(
			"offset must be from 0 to %d (give the next_offset of the page before, with the same filters)", len(items))
	}
	shown = []T{}
	size := 0
	for _, item := range items[offset:] {
		encoded, _ := json.Marshal(item) // plain fields
		size += len(encoded)
		if size > pageBytes && len(shown) > 0 {
			return shown, offset + len(shown), nil
		}
		shown = append(shown, item)
	}
	return shown, 0, nil
}
