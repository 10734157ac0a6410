package search

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/runtime/headroom"
	"github.com/foray/foray/internal/runtime/mask"
	"github.com/foray/foray/workers"
)

// A fetch stores what it read as blobs, and its journal and the cache only name them.
// So a page that has not changed is stored once, however many runs read it.

// storedAs names the blobs of a fetch. Each holds compressed JSON.
type storedAs struct {
	// URL is the page's, for whoever reads the journal.
	URL string `json:"url,omitempty"`
	// Text holds the bare page, and so is also its copy for the next run. A sitemap has none.
	Text string `json:"text,omitempty"`
	// Links holds the rest of the document.
	Links string `json:"links"`
}

// bare returns a page without its address, date and links, which change more often than its text.
func bare(p *page.Page) *page.Page {
	text := *p
	text.URL = ""
	text.Canonical = ""
	text.Links = nil
	text.Feeds = nil
	text.Published = time.Time{}
	return &text
}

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
func (s *pageStore) put(ctx context.Context, doc document) (_ document, err error) {
	stored := &storedAs{}
	if p := doc.Page; p != nil {
		if text := p.Text(); s.task.Mask(text) != text {
			return doc, nil
		}
		stored.URL = s.task.Mask(p.URL)
		stored.Text, err = s.putJSON(ctx, bare(p))
		if err != nil {
			return doc, err
		}
		doc.Page = &page.Page{URL: p.URL, Canonical: p.Canonical, Links: p.Links, Feeds: p.Feeds, Published: p.Published}
	}
	stored.Links, err = s.putJSON(ctx, doc)
	return document{Stored: stored}, err
}

func (s *pageStore) putJSON(ctx context.Context, v any) (name string, err error) {
	data, _ := json.Marshal(v) // plain fields
	data = mask.JSONFunc(data, s.task.Mask)
	name, err = s.task.Store(ctx, compress(data))
	if err != nil {
		return "", fmt.Errorf("store the page: %w", err)
	}
	s.handed.Store(name, data)
	return name, nil
}

// ready loads the blobs of an earlier fetch for expand, and keeps them from being collected.
func (s *pageStore) ready(ctx context.Context, stored *storedAs) error {
	for _, name := range []string{stored.Text, stored.Links} {
		if name == "" {
			continue
		}
		data, err := s.task.Load(ctx, name)
		if err == nil {
			_, err = s.task.Store(ctx, data)
		}
		if err == nil {
			data, err = inflate(data)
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
	var doc struct{ Stored *storedAs }
	if json.Unmarshal(result, &doc) != nil || doc.Stored == nil {
		return true
	}
	return !errors.Is(pageStoreOf(ctx).ready(ctx, doc.Stored), fs.ErrNotExist)
}

// expand returns the whole of a fetch's document. One of v0.1.0 is whole already.
func (s *pageStore) expand(ctx context.Context, doc document) (document, error) {
	stored := doc.Stored
	if stored == nil {
		if doc.Page != nil {
			s.room.Add(heldPerByte * int64(len(doc.Page.Text())))
		}
		return doc, nil
	}
	// The text comes first, since it has an empty address.
	whole := document{Stored: stored}
	if stored.Text != "" {
		if err := s.take(ctx, stored.Text, &whole.Page); err != nil {
			return doc, err
		}
	}
	err := s.take(ctx, stored.Links, &whole)
	whole.At = doc.At
	if p := whole.Page; p != nil {
		whole.Sitemaps = doc.Sitemaps
		// Decoding leaves room to grow, which the task would hold to its end.
		p.Blocks = slices.Clone(p.Blocks)
		p.Links = slices.Clone(p.Links)
	}
	return whole, err
}

func (s *pageStore) take(ctx context.Context, name string, into any) (err error) {
	handed, _ := s.handed.LoadAndDelete(name)
	data, ok := handed.([]byte)
	if !ok { // another page with the same blob has taken it
		data, err = load(ctx, s.task, name)
	}
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return fmt.Errorf("load a fetched page: %w", err)
	}
	s.room.Add(heldPerByte * int64(len(data)))
	return nil
}

func load(ctx context.Context, t *workers.Task, name string) ([]byte, error) {
	data, err := t.Load(ctx, name)
	if err != nil {
		return nil, err
	}
	return inflate(data)
}

var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func compress(data []byte) []byte {
	var packed bytes.Buffer
	w := compressors.Get().(*gzip.Writer)
	defer compressors.Put(w)
	w.Reset(&packed)
	_, _ = w.Write(data) // to memory
	_ = w.Close()
	return packed.Bytes()
}

func inflate(packed []byte) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if errors.Is(err, gzip.ErrHeader) { // a copy that was stored without compression
		return packed, nil
	}
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}
