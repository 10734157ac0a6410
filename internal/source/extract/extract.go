// Package extract turns HTML, Markdown, text, CSV, PDF, DOCX, XLSX and PPTX into what a reader sees of them.
package extract

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/source/extract/fault"
	"github.com/foray/foray/internal/source/extract/line"
	"github.com/foray/foray/internal/source/extract/markup"
	"github.com/foray/foray/internal/source/extract/office"
	"github.com/foray/foray/internal/source/extract/pdf"
	"github.com/foray/foray/internal/text/decode"
)

// Version is recorded in every page. Raise it with any change to the text that a
// document gives, so that remembered pages are read again and the change is not taken for an edit.
const Version = 6

// MaxBytes caps a document, both as given and once inflated.
const MaxBytes = fault.MaxBytes

var (
	// ErrUnsupported means that the document is in none of the formats read.
	ErrUnsupported = fault.ErrUnsupported
	// ErrScriptShell means that an HTML page is empty until a browser runs its scripts.
	ErrScriptShell = markup.ErrScriptShell
	// ErrScanned means that a PDF has pictures and no text.
	ErrScanned = pdf.ErrScanned
	// ErrTooLarge means that a document is past MaxBytes or another limit on its size.
	ErrTooLarge = fault.ErrTooLarge
)

type format int

const (
	unknown format = iota
	formatHTML
	formatMarkdown
	formatText
	formatCSV
	formatPDF
	formatOffice
)

// Page extracts the document that was read at url. contentType is the value of
// the Content-Type header, or empty for a file. Table cells are joined by
// tabs, and text that is struck out reads "[struck out: $20]". A document
// without text gives a page without blocks.
func Page(url, contentType string, body []byte) (*page.Page, error) {
	return StyledPage(url, contentType, body, nil)
}

// StyledPage is like Page, and asks sheets for the style sheets that an HTML page links to.
func StyledPage(url, contentType string, body []byte, sheets markup.SheetLoader) (p *page.Page, err error) {
	// A folder's documents are read on goroutines of their own, where a panic would end the process.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w (%v)", fault.ErrReader, cause)
		}
	}()
	return read(url, contentType, body, sheets)
}

func read(url, contentType string, body []byte, sheets markup.SheetLoader) (*page.Page, error) {
	body, err := inflate(body)
	if err != nil {
		return nil, err
	}
	kind := detect(url, contentType, body)
	if kind.isText() {
		body, _, err = decode.Text(body, contentType)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrUnsupported, err)
		}
		// Markup behind a byte order mark shows only now.
		kind = detect(url, contentType, body)
	}
	p := &page.Page{URL: url, Extractor: Version}
	switch {
	case len(body) == 0:
	case kind == unknown, kind.isText() && isBinary(body):
		err = ErrUnsupported
	case kind == formatHTML:
		err = readHTML(p, string(body), sheets)
	case kind == formatMarkdown:
		err = readMarkdown(p, clean(body))
	case kind == formatText:
		readText(p, clean(body))
	case kind == formatCSV:
		err = office.ReadSeparated(p, clean(body))
	case kind == formatPDF:
		err = pdf.Read(p, body)
	case kind == formatOffice:
		err = office.Read(p, body)
	}
	if err != nil {
		return nil, err
	}
	p.Published = p.Published.UTC()
	isHeading := func(b page.Block) bool { return b.Level > 0 && !b.Embedded }
	if i := slices.IndexFunc(p.Blocks, isHeading); i >= 0 && p.Title == "" {
		p.Title = p.Blocks[i].Text
	}
	return p, nil
}

func (f format) isText() bool { return f != unknown && f != formatPDF && f != formatOffice }

// isBinary allows the odd control character that finds its way into text.
func isBinary(body []byte) bool {
	head := body[:min(len(body), 1024)]
	controls := 0
	for _, c := range head {
		if c < '\b' || c > '\r' && c < 0x1b {
			controls++
		}
	}
	return controls > 2 && controls*50 > len(head)
}

// Supported reports whether a file's name is that of a document that Page reads.
func Supported(name string) bool { return formatOfName(name) != unknown }

func inflate(body []byte) ([]byte, error) {
	// A .gz file may be compressed once more in transit.
	for range 2 {
		if len(body) > MaxBytes || !bytes.HasPrefix(body, []byte{0x1f, 0x8b}) {
			break
		}
		r, err := gzip.NewReader(bytes.NewReader(body))
		if err == nil {
			body, err = io.ReadAll(io.LimitReader(r, MaxBytes+1))
		}
		if err != nil {
			return nil, fmt.Errorf("the gzip data is damaged: %w", err)
		}
	}
	if len(body) > MaxBytes {
		return nil, fmt.Errorf("over %d MiB: %w", MaxBytes>>20, ErrTooLarge)
	}
	return body, nil
}

func formatOfName(name string) format {
	name = strings.TrimSuffix(strings.ToLower(path.Base(strings.ReplaceAll(name, `\`, "/"))), ".gz")
	switch path.Ext(name) {
	case ".html", ".htm", ".xhtml", ".shtml":
		return formatHTML
	case ".md", ".markdown", ".mdx", ".mdown":
		return formatMarkdown
	case ".txt", ".text", ".rst", ".adoc":
		return formatText
	case ".pdf":
		return formatPDF
	case ".csv", ".tsv":
		return formatCSV
	case ".docx", ".docm", ".xlsx", ".xlsm", ".pptx", ".pptm", ".ppsx":
		return formatOffice
	}
	switch name {
	case "readme", "license", "licence", "copying", "copyright", "changelog", "changes", "news", "faq":
		return formatText
	}
	return unknown
}

// detect trusts the content first, then a specific content type, then the name.
func detect(address, contentType string, body []byte) format {
	if u, err := url.Parse(address); err == nil {
		address = u.Path
	}
	named := formatOfName(address)
	media, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	media = strings.TrimSpace(media)
	sniffed, _, _ := strings.Cut(http.DetectContentType(body), ";")
	claimsPDF := named == formatPDF || media == "application/pdf"
	switch {
	case sniffed == "application/pdf", claimsPDF && bytes.Contains(body[:min(len(body), 1024)], []byte("%PDF-")):
		return formatPDF
	case office.Sniff(body):
		return formatOffice
	}
	switch media {
	case "text/html", "application/xhtml+xml":
		return formatHTML
	case "text/csv", "application/csv", "text/x-csv", "text/comma-separated-values", "text/tab-separated-values":
		return formatCSV
	case "text/markdown", "text/x-markdown", "text/mdx":
		return formatMarkdown
	case "text/plain", "text/x-rst":
		if named == formatMarkdown || named == formatCSV {
			return named
		}
		return formatText
	case "", "application/octet-stream", "binary/octet-stream", "application/gzip", "application/x-gzip",
		"application/pdf", "application/vnd.ms-excel", "application/download", "application/force-download":
	default:
		if strings.HasPrefix(media, "application/vnd.openxmlformats-officedocument.") {
			return formatOffice
		}
		if bytes.Contains(body[:min(len(body), 1024)], []byte("<html")) && strings.HasSuffix(media, "/xml") {
			return formatHTML
		}
		return unknown
	}
	switch {
	case sniffed == "text/html" && named != formatMarkdown && named != formatText:
		return formatHTML
	case named != unknown:
		return named
	case sniffed == "text/plain" && !bytes.HasPrefix(body, []byte(`{\rtf`)):
		return formatText
	}
	return unknown
}

// clean makes text valid UTF-8 with Unix line ends and no invisible characters.
func clean(text []byte) string {
	var l line.Builder
	l.WriteVerbatim(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\f", "\n", "\v", "\n").Replace(string(text)))
	return l.Take()
}
