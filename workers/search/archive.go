package search

import (
	"context"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/domain/packet"
	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/domain/passage"
	"github.com/foray/foray/internal/text/cut"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

// citation is a passage whose page has been stored.
type citation struct {
	Quote     string         `json:"quote"`
	Context   string         `json:"context,omitempty"`
	URL       string         `json:"url"`
	Title     string         `json:"title,omitempty"`
	Published time.Time      `json:"published,omitzero"`
	SHA256    string         `json:"sha256"`
	Page      int            `json:"page,omitempty"`
	Place     *forayv1.Place `json:"place,omitempty"`
	Extractor int            `json:"extractor,omitempty"`
}

func (c citation) evidence(fetched time.Time, party forayv1.Party) *forayv1.Evidence {
	e := &forayv1.Evidence{
		Quote: c.Quote, Context: c.Context, Url: c.URL, Title: c.Title, Sha256: c.SHA256, Page: int32(c.Page),
		FetchedAt: timestamppb.New(fetched), Party: party, Place: c.Place, Extractor: int32(c.Extractor),
	}
	if !c.Published.IsZero() {
		e.PublishedAt = timestamppb.New(c.Published)
	}
	return e
}

// archive stores each page that a passage is cited from, once and masked.
type archive struct {
	task   *workers.Task
	stored map[*page.Page]storedPage
}

type storedPage struct{ text, name string }

func newArchive(t *workers.Task) *archive {
	return &archive{task: t, stored: map[*page.Page]storedPage{}}
}

func (a *archive) store(ctx context.Context, p *page.Page) (stored storedPage, err error) {
	if stored, ok := a.stored[p]; ok {
		return stored, nil
	}
	stored.text = a.task.Mask(p.Text())
	stored.name, err = a.task.Store(ctx, []byte(stored.text))
	if err == nil {
		a.stored[p] = stored
	}
	return stored, err
}

// source returns what all citations of a page share.
func (a *archive) source(p *page.Page, stored storedPage) citation {
	return citation{
		URL: p.URL, Title: a.task.Mask(cut.Chars(p.Title, 300)), Published: p.Published, SHA256: stored.name,
		Extractor: p.Extractor,
	}
}

// cite leaves out a passage that holds only a part of a secret, as it is not in the masked page.
func (a *archive) cite(ctx context.Context, passages []passage.Passage) (cited []citation, err error) {
	for _, p := range passages {
		stored, err := a.store(ctx, p.Page)
		if err != nil {
			return nil, err
		}
		c := a.source(p.Page, stored)
		c.Quote = cut.Chars(a.task.Mask(p.Text), passage.MaxChars)
		c.Context = a.task.Mask(p.Context())
		c.Place = p.Place(a.task.Mask)
		c.Page = p.PageNumber
		if strings.Contains(stored.text, c.Quote) {
			cited = append(cited, c)
		}
	}
	return cited, nil
}

// storedDocument is a page that a model may read beyond its passages.
type storedDocument struct {
	// Source has no quote.
	Source citation `json:"source"`
	Layout string   `json:"layout"`

	page *page.Page
}

// documents stores the layouts of those pages that have been cited, or of all if they are short.
func (a *archive) documents(ctx context.Context, pages []*page.Page) (documents []storedDocument, err error) {
	short := textBytes(pages) <= packet.WholeBytes
	for _, p := range pages {
		if _, cited := a.stored[p]; !cited && !short {
			continue
		}
		stored, err := a.store(ctx, p)
		if err != nil {
			return nil, err
		}
		data, err := proto.MarshalOptions{Deterministic: true}.Marshal(packet.LayoutOf(p, stored.text, a.task.Mask))
		if err != nil {
			return nil, err
		}
		layout, err := a.task.Store(ctx, data)
		if err != nil {
			return nil, err
		}
		documents = append(documents, storedDocument{a.source(p, stored), layout, p})
	}
	return documents, nil
}
