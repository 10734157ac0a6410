// Package folder reads the documents under a folder into pages.
package folder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/domain/passage"
	"github.com/foray/foray/internal/runtime/headroom"
	"github.com/foray/foray/internal/source/extract"
)

var (
	// ErrOutsideRoots means that a path, or the target of a link, is under none of Config.Roots.
	ErrOutsideRoots = errors.New("outside the folders that this worker may read")
	// ErrTooLarge means that a folder is past Config.MaxFiles or Config.MaxBytes.
	ErrTooLarge = errors.New("too large")

	errNoText = errors.New("the document has no text; if it should, save or download it again")
)

// Config sets what a Reader may read.
type Config struct {
	// Roots, if not empty, lists the only folders under which anything is read,
	// wherever symbolic links point.
	Roots []string
	// MaxFiles caps the documents in one folder. Zero means 20,000.
	MaxFiles int
	// MaxBytes caps the size on disk of one folder's documents, and also the
	// size of their text. Zero means 512 MiB.
	MaxBytes int64
	// CacheBytes caps the text of the folders kept for reuse; the latest folder
	// is kept whatever its size. Zero means 64 MiB.
	CacheBytes int64
}

// Folder is the content of a folder. It is shared between callers, who must not change it.
type Folder struct {
	// Pages holds the documents that have text, ordered by path, with file URLs.
	Pages []*page.Page
	// Unread holds the documents and subfolders that could not be read, or not all, ordered by path.
	Unread []Unread

	textBytes int64
	indexOnce sync.Once
	index     *passage.Index
}

// Unread is a document that could not be read, and why.
type Unread struct {
	URL string
	Err error
}

// Index returns the index of the folder's pages, building it on first use.
func (f *Folder) Index() *passage.Index {
	f.indexOnce.Do(func() { f.index = passage.NewIndex(f.Pages) })
	return f.index
}

// Reader reads folders and remembers the latest. It is safe for concurrent use.
type Reader struct {
	cfg   Config
	cache cache
}

// New returns a Reader. It touches no file.
func New(cfg Config) *Reader {
	cfg.Roots = slices.Clone(cfg.Roots)
	cfg.MaxFiles = cmp.Or(cfg.MaxFiles, 20_000)
	cfg.MaxBytes = cmp.Or(cfg.MaxBytes, 512<<20)
	return &Reader{cfg: cfg, cache: cache{maxBytes: cmp.Or(cfg.CacheBytes, 64<<20)}}
}

// Read returns the documents under path, which is a folder, a single file or
// the file URL of either. Hidden files and files that are not documents are
// skipped. While no name, size or modification time changes, Read returns
// the same Folder.
func (r *Reader) Read(ctx context.Context, path string) (*Folder, error) {
	path, err := localPath(path)
	if err != nil {
		return nil, err
	}
	l := lister{cfg: r.cfg, roots: resolveRoots(r.cfg.Roots), seen: map[string]bool{}}
	if err := l.list(ctx, path); err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	f, err := r.cache.get(ctx, path, l.fingerprint(), func() (*Folder, error) { return r.load(ctx, l.files) })
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return f, nil
}

func (r *Reader) load(ctx context.Context, files []file) (*Folder, error) {
	f := &Folder{}
	pages := make([]*page.Page, len(files))
	errs := make([]error, len(files))
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			pages[i], errs[i] = file.read(ctx)
			if err := ctx.Err(); err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			f.textBytes += textBytes(pages[i])
			if f.textBytes > r.cfg.MaxBytes {
				return fmt.Errorf("%w: more than %d bytes of text; name a subfolder", ErrTooLarge, r.cfg.MaxBytes)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, file := range files {
		if errs[i] == nil && len(pages[i].Blocks) == 0 {
			errs[i] = errNoText
		}
		if errs[i] != nil {
			f.Unread = append(f.Unread, Unread{URL: URL(file.path), Err: cause(errs[i])})
			continue
		}
		f.Pages = append(f.Pages, pages[i])
		if omission := pages[i].Omission(); omission != "" {
			f.Unread = append(f.Unread, Unread{URL: URL(file.path), Err: errors.New(omission)})
		}
	}
	return f, nil
}

func textBytes(p *page.Page) (n int64) {
	if p == nil {
		return 0
	}
	for _, b := range p.Blocks {
		n += int64(len(b.Text))
	}
	return n
}

func (f file) read(ctx context.Context) (p *page.Page, err error) {
	if f.err != nil {
		return nil, f.err
	}
	handle, err := f.open()
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	room := headroom.Process().Download()
	if err := room.Wait(ctx, f.size); err != nil {
		return nil, err
	}
	defer room.Release()
	body := make([]byte, f.size)
	n, err := io.ReadFull(handle, body)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	waitErr := headroom.Process().Parse(ctx, extract.Cost(body), func() {
		p, err = extract.Page(URL(f.path), "", body[:n])
	})
	return p, cmp.Or(waitErr, err)
}

// open goes through the root, so that a link swapped in since the listing cannot lead out of it.
func (f file) open() (*os.File, error) {
	if f.root == "" || f.root == f.target {
		return os.Open(f.target)
	}
	name, err := filepath.Rel(f.root, f.target)
	if err != nil {
		return nil, err
	}
	return os.OpenInRoot(f.root, name)
}

// cause strips the operation and path from an error of the file system.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// localPath returns the absolute path that a path or a file URL names.
func localPath(path string) (string, error) {
	if path == "" {
		return "", errors.New("read folder: the path is empty")
	}
	if strings.HasPrefix(path, "file://") {
		u, err := url.Parse(path)
		if err != nil || u.Host != "" && u.Host != "localhost" {
			return "", fmt.Errorf("read %s: not the URL of a local file; give a path, or file:///path", path)
		}
		path = filepath.FromSlash(u.Path)
		if len(path) > 1 && filepath.VolumeName(path[1:]) != "" {
			path = path[1:] // on Windows, file:///C:/docs is C:\docs
		}
	}
	return filepath.Abs(path)
}

// URL returns the file URL of an absolute path, as a Folder has it.
func URL(path string) string {
	u := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(filepath.Clean(path)), "/")}
	return u.String()
}
