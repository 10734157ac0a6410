package engine

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/foray/foray/internal/domain/page"
)

// maxFetchedBytes bounds what one blob of a fetch may inflate to.
const maxFetchedBytes = 64 << 20

// withFetched returns the recorded result of a fetch with what was read in the place of the blobs
// that hold it. A result that names no blob is returned as it is.
func (o *Orchestrator) withFetched(ctx context.Context, result []byte) ([]byte, error) {
	var recorded struct {
		Stored struct{ URL, Text, Links string }
	}
	_ = json.Unmarshal(result, &recorded) // a result of another shape names no blob
	stored := recorded.Stored
	if stored.Links == "" {
		return result, nil
	}
	var read struct {
		Page     *page.Page      `json:"page,omitempty"`
		Clipped  bool            `json:"clipped,omitempty"`
		Listed   json.RawMessage `json:"listed,omitempty"`
		Sitemaps []string        `json:"sitemaps,omitempty"`
		Unread   string          `json:"unread,omitempty"`
	}
	var err error
	if stored.Text != "" { // it comes first, since it has an empty address
		err = o.decodeBlob(ctx, stored.Text, &read.Page)
	}
	if err == nil {
		err = o.decodeBlob(ctx, stored.Links, &read)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return json.Marshal(map[string]string{"url": stored.URL, "note": "It was read, and its copy is no longer stored."})
	}
	if err != nil {
		return nil, fmt.Errorf("load a fetched page: %w", err)
	}
	return json.Marshal(read)
}

func (o *Orchestrator) decodeBlob(ctx context.Context, name string, into any) error {
	data, err := o.bus.Blob(ctx, name)
	if err != nil {
		return err
	}
	inflated, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return err
	}
	return json.NewDecoder(io.LimitReader(inflated, maxFetchedBytes)).Decode(into)
}
