package search

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"sync"

	"github.com/foray/foray/internal/domain/fetchdoc"
	"github.com/foray/foray/internal/runtime/headroom"
	"github.com/foray/foray/internal/runtime/mask"
	"github.com/foray/foray/workers"
)

// heldPerByte is the memory that a task takes for a byte of a page's JSON: the page, its text and its index.
const heldPerByte = 6

// pageStore is one delivery's way to the blobs of its fetches.
type pageStore struct {
	task *workers.Task
	room *headroom.Holder
	// handed holds, by name, the JSON of the blobs that have just been stored or loaded, until it is taken.
	handed sync.Map
}

type pageStoreKey struct{}

// withPageStore gives the task's calls of fetch their store, until release is called.
func withPageStore(ctx context.Context, t *workers.Task) (_ context.Context, release func()) {
	s := &pageStore{task: t, room: headroom.Process().Holder()}
	return context.WithValue(ctx, pageStoreKey{}, s), s.room.Release
}

// pageStoreOf returns nil outside a search.
func pageStoreOf(ctx context.Context) *pageStore {
	s, _ := ctx.Value(pageStoreKey{}).(*pageStore)
	return s
}

// put returns a document that names the blobs of doc. A page with a secret in its text is
// returned as it is, for the gate to mask: one that spans several blocks must not outlive the run.
func (s *pageStore) put(ctx context.Context, doc document) (document, error) {
	if doc.Page != nil {
		if text := doc.Page.Text(); s.task.Mask(text) != text {
			return doc, nil
		}
	}
	stored, err := fetchdoc.Store(doc, func(data []byte) (string, error) {
		data = mask.JSONFunc(data, s.task.Mask)
		name, err := s.task.Store(ctx, fetchdoc.Pack(data))
		if err == nil {
			s.handed.Store(name, data)
		}
		return name, err
	})
	if err != nil {
		return doc, fmt.Errorf("store the page: %w", err)
	}
	stored.URL = s.task.Mask(stored.URL)
	return document{Stored: stored}, nil
}

// ready loads the blobs of an earlier fetch for expand, and keeps them from being collected.
func (s *pageStore) ready(ctx context.Context, stored *fetchdoc.Blobs) error {
	for _, name := range []string{stored.Text, stored.Links} {
		if name == "" {
			continue
		}
		data, err := s.task.Load(ctx, name)
		if err == nil {
			_, err = s.task.Store(ctx, data)
		}
		if err == nil {
			data, err = fetchdoc.Unpack(data, math.MaxInt64)
		}
		if err != nil {
			return err
		}
		s.handed.Store(name, data)
	}
	return nil
}

// stillStored reports whether a recorded fetch can be replayed. If its blobs are lost, the page is fetched again.
func stillStored(ctx context.Context, result json.RawMessage) bool {
	var doc struct{ Stored *fetchdoc.Blobs }
	if json.Unmarshal(result, &doc) != nil || doc.Stored == nil {
		return true
	}
	return !errors.Is(pageStoreOf(ctx).ready(ctx, doc.Stored), fs.ErrNotExist)
}

// expand returns the whole document of a fetch's result. One of v0.1.0 is whole already.
func (s *pageStore) expand(ctx context.Context, result json.RawMessage) (document, error) {
	var doc document
	if err := json.Unmarshal(result, &doc); err != nil {
		return doc, workers.Permanent(fmt.Errorf("read the result of a fetch: %w", err))
	}
	if doc.Stored == nil {
		if doc.Page != nil {
			s.room.Add(heldPerByte * int64(len(doc.Page.Text())))
		}
		return doc, nil
	}
	doc, err := fetchdoc.Expand(doc, func(name string) ([]byte, error) { return s.take(ctx, name) })
	if err != nil {
		return doc, fmt.Errorf("load a fetched page: %w", err)
	}
	return doc, nil
}

// take returns the JSON in a blob, and counts it as held.
func (s *pageStore) take(ctx context.Context, name string) (data []byte, err error) {
	handed, _ := s.handed.LoadAndDelete(name)
	data, ok := handed.([]byte)
	if !ok { // another page with the same blob has taken it
		data, err = load(ctx, s.task, name)
	}
	s.room.Add(heldPerByte * int64(len(data)))
	return data, err
}

func load(ctx context.Context, t *workers.Task, name string) ([]byte, error) {
	data, err := t.Load(ctx, name)
	if err != nil {
		return nil, err
	}
	return fetchdoc.Unpack(data, math.MaxInt64)
}
