package office

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/source/extract/fault"
)

// archive is an open file. All that is inflated from it counts against one limit.
type archive struct {
	files     map[string]*zip.File
	bytesLeft uint64
	// links holds the web addresses that the parts read so far link to.
	links []page.Link
}

func openArchive(body []byte) (*archive, error) {
	reader, err := zip.NewReader(bytes.NewReader(body), int64(len(body)))
	if err != nil {
		return nil, err
	}
	a := &archive{files: map[string]*zip.File{}, bytesLeft: fault.MaxBytes}
	for _, f := range reader.File {
		a.files[partKey(f.Name)] = f
	}
	return a, nil
}

// partKey gives one spelling to the names of a part, which differ by writer.
func partKey(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		name = plain
	}
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

func (a *archive) mainPart() (string, error) {
	relations, err := a.relations("")
	if err != nil {
		return "", err
	}
	name := "word/document.xml"
	for _, r := range relations {
		if r.kind == "officeDocument" {
			name = r.target
		}
	}
	if len(relations) == 0 && a.files[name] == nil || path.Ext(name) != ".xml" {
		return "", fault.ErrUnsupported
	}
	return name, nil
}

// open trusts the size that a part declares, since the zip reader fails on any more.
func (a *archive) open(name string) (io.ReadCloser, error) {
	f := a.files[partKey(name)]
	if f == nil {
		return nil, fmt.Errorf("it has no part %q", name)
	}
	if f.UncompressedSize64 > a.bytesLeft {
		return nil, fmt.Errorf("over %d MiB unpacked: %w", fault.MaxBytes>>20, fault.ErrTooLarge)
	}
	a.bytesLeft -= f.UncompressedSize64
	return f.Open()
}

// relation leads from one part to another.
type relation struct{ id, kind, target string }

func (a *archive) relations(from string) (relations []relation, err error) {
	dir, file := path.Split(from)
	name := dir + "_rels/" + file + ".rels"
	if a.files[partKey(name)] == nil {
		return nil, nil
	}
	root, err := a.parse(name, nil)
	if err != nil {
		return nil, err
	}
	for _, n := range root.children {
		target := n.attr("Target")
		switch {
		case strings.HasPrefix(target, "https://"), strings.HasPrefix(target, "http://"):
			a.links = append(a.links, page.Link{URL: target})
			continue
		case n.attr("TargetMode") == "External":
			continue
		case !strings.HasPrefix(target, "/"):
			target = path.Join(dir, target)
		}
		relations = append(relations, relation{n.attr("Id"), path.Base(n.attr("Type")), target})
	}
	return relations, nil
}

// part is one XML file of an archive.
type part struct {
	*node
	archive   *archive
	dir       string
	relations []relation
}

func (a *archive) part(name string) (part, error) {
	root, err := a.parse(name, nil)
	if err != nil {
		return part{}, err
	}
	relations, err := a.relations(name)
	dir, _ := path.Split(name)
	return part{root, a, dir, relations}, err
}

// target returns the name of the part that a relation's id leads to, or "".
func (p part) target(id string) string {
	for _, r := range p.relations {
		if r.id == id {
			return r.target
		}
	}
	return ""
}

// targets returns the names of the related parts of a kind, such as "styles".
func (p part) targets(kind string) (names []string) {
	for _, r := range p.relations {
		if r.kind == kind && p.archive.files[partKey(r.target)] != nil {
			names = append(names, r.target)
		}
	}
	// Some writers leave out the relations, and keep to the usual names.
	if usual := p.dir + kind + ".xml"; len(names) == 0 && p.archive.files[partKey(usual)] != nil {
		names = append(names, usual)
	}
	return names
}

// related returns the related part of a kind, which is empty if there is none.
func (p part) related(kind string) (part, error) {
	names := p.targets(kind)
	if len(names) == 0 {
		return part{node: &node{}, archive: p.archive}, nil
	}
	return p.archive.part(names[0])
}
