package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/foray/foray/internal/domain/fetchdoc"
)

// maxFetchedBytes bounds what one blob of a fetch may inflate to.
const maxFetchedBytes = 64 << 20

// withFetched returns the recorded result of a fetch with what was read in the place of the blobs
// that hold it. A result that names no blob is returned as it is.
func (o *Orchestrator) withFetched(ctx context.Context, result []byte) ([]byte, error) {
	var doc fetchdoc.Document
	_ = json.Unmarshal(result, &doc) // a result of another shape names no blob
	if doc.Stored == nil || doc.Stored.Links == "" {
		return result, nil
	}
	whole, err := fetchdoc.Expand(doc, func(name string) ([]byte, error) {
		packed, err := o.bus.Blob(ctx, name)
		if err != nil {
			return nil, err
		}
		return fetchdoc.Unpack(packed, maxFetchedBytes)
	})
	if errors.Is(err, fs.ErrNotExist) {
		const note = "It was read, and its copy is no longer stored."
		return json.Marshal(map[string]any{"at": doc.At, "url": doc.Stored.URL, "note": note})
	}
	if err != nil {
		return nil, fmt.Errorf("load a fetched page: %w", err)
	}
	whole.Stored = nil
	return json.Marshal(whole)
}
