package search

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/domain/fetchdoc"
	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/domain/pagediff"
	"github.com/foray/foray/internal/source/folder"
	"github.com/foray/foray/internal/text/cut"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

// maxKeyFiles caps the files of a folder that are watched though no answer cites them.
const maxKeyFiles = 500

// pageCopy is a page as it is kept for the next run. See forayv1.PageCopies_Copy for its fields.
type pageCopy struct {
	Key   string `json:"key"`
	URL   string `json:"url"`
	Title string `json:"title,omitempty"`
	// SHA256 is empty for a page that holds a secret, which is not stored.
	SHA256  string    `json:"sha256,omitempty"`
	At      time.Time `json:"at"`
	KeyPage bool      `json:"key_page,omitempty"`
}

func (c pageCopy) proto() *forayv1.PageCopies_Copy {
	return &forayv1.PageCopies_Copy{
		Key: c.Key, Url: c.URL, Title: c.Title, Sha256: c.SHA256, ReadAt: timestamppb.New(c.At), KeyPage: c.KeyPage,
	}
}

func copyOf(t *workers.Task, p *page.Page, key string, at time.Time) pageCopy {
	return pageCopy{Key: validUTF8(key), URL: validUTF8(p.URL), Title: t.Mask(cut.Chars(p.Title, 300)), At: at}
}

// storeCopy returns the name of a page's copy, or "" if the page holds a secret.
func storeCopy(ctx context.Context, t *workers.Task, p *page.Page) (string, error) {
	data, _ := json.Marshal(fetchdoc.Bare(p)) // plain fields
	if text := p.Text(); t.Mask(text) != text || t.Mask(string(data)) != string(data) {
		return "", nil
	}
	return t.Store(ctx, fetchdoc.Pack(data))
}

func loadCopy(ctx context.Context, t *workers.Task, c *forayv1.PageCopies_Copy) (pagediff.Reading, error) {
	reading := pagediff.Reading{Page: &page.Page{}, At: c.ReadAt.AsTime()}
	data, err := load(ctx, t, c.Sha256)
	if err == nil {
		err = json.Unmarshal(data, reading.Page)
	}
	reading.Page.URL = c.Url
	return reading, err
}

// copies is one or several PageCopies, merged.
type copies struct {
	byKey map[string]*forayv1.PageCopies_Copy
	seen  map[uint32]bool
}

// loadCopies keeps the latest copy of each page. A list that has been deleted counts as empty.
func loadCopies(ctx context.Context, t *workers.Task, names ...string) (copies, error) {
	all := copies{byKey: map[string]*forayv1.PageCopies_Copy{}, seen: map[uint32]bool{}}
	for _, name := range names {
		list := &forayv1.PageCopies{}
		data, err := t.Load(ctx, name)
		if err == nil {
			err = proto.Unmarshal(data, list)
		}
		if err == nil {
			err = loadPrints(ctx, t, all.seen, list.Seen, list.SeenBlob)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return all, fmt.Errorf("load the list of earlier pages: %w", err)
		}
		for _, c := range list.Copies {
			if other := all.byKey[c.Key]; other == nil || c.ReadAt.AsTime().After(other.ReadAt.AsTime()) {
				all.byKey[c.Key] = c
			}
		}
	}
	return all, nil
}

// sorted returns the copies in the order of their keys.
func (c copies) sorted() (list []*forayv1.PageCopies_Copy) {
	for _, key := range slices.Sorted(maps.Keys(c.byKey)) {
		list = append(list, c.byKey[key])
	}
	return list
}

func (r *research) loadBaseline(ctx context.Context) (err error) {
	r.baseline, err = loadCopies(ctx, r.task, r.task.Brief.GetBaseline().GetCopies()...)
	return err
}

// isOwn reports whether a site is the subject's. For a plain goal, every site that the user named is.
func (r *research) isOwn(s *site) bool { return s != nil && (s.own || len(r.names) == 0) }

// copyPages lists the web pages that were read, and stores those that their fetch did not.
func (r *research) copyPages(ctx context.Context) ([]pageCopy, error) {
	pages := slices.DeleteFunc(slices.Clone(r.read), func(p *readPage) bool { return p.fromTool || p.excluded })
	list := make([]pageCopy, len(pages))
	var stores errgroup.Group
	stores.SetLimit(waveSize)
	for i, p := range pages {
		stores.Go(func() (err error) {
			list[i] = copyOf(r.task, p.Page, p.id, p.at)
			list[i].SHA256 = p.copy
			if p.copy == "" {
				list[i].SHA256, err = storeCopy(ctx, r.task, p.Page)
			}
			hasRole := pagediff.RoleOf(p.Page) != pagediff.NoRole || p.asked.role() != pagediff.NoRole
			list[i].KeyPage = r.isOwn(r.siteOf(p.address)) && hasRole
			return err
		})
	}
	return list, stores.Wait()
}

// ownFiles begins the key of a file in the subject's folder, which is the same wherever that folder is moved.
const ownFiles = "file:./"

// fileKey returns the key of a file in one of a brief's folders.
func fileKey(brief *forayv1.Brief, path, address string) string {
	if name, inside := strings.CutPrefix(address, folder.URL(path)+"/"); inside && path == brief.GetSubject().GetFolder() {
		return ownFiles + name
	}
	return address
}

// copyFiles stores the files of a folder that may be cited, that are kept already, or that are key pages.
func copyFiles(ctx context.Context, a *archive, path string, files []*page.Page, at time.Time) ([]pageCopy, error) {
	brief := a.task.Brief
	baseline, err := loadCopies(ctx, a.task, brief.GetBaseline().GetCopies()...)
	if err != nil {
		return nil, err
	}
	own := path == brief.GetSubject().GetFolder() || brief.GetSubject() == nil
	keyFiles := 0
	var list []pageCopy
	for _, p := range files {
		key := fileKey(brief, path, p.URL)
		isKey := own && keyFiles < maxKeyFiles && pagediff.RoleOf(p) != pagediff.NoRole
		if _, picked := a.stored[p]; !picked && !isKey && baseline.byKey[validUTF8(key)] == nil {
			continue
		}
		c := copyOf(a.task, p, key, at)
		c.SHA256, err = storeCopy(ctx, a.task, p)
		if err != nil {
			return nil, err
		}
		if isKey {
			c.KeyPage = true
			keyFiles++
		}
		list = append(list, c)
	}
	return list, nil
}
