// Package pdf reads a PDF as a person sees it.
//
// A PDF only says where each glyph and line is drawn. PDFium, in a sandbox, gives those. They become
// words, then phrases. Lines that cross become ruled tables. What is left of a page is cut into cards and at
// the gutters between columns of prose, and each part is read from the top as paragraphs and open tables.
package pdf

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/source/extract/fault"
	"github.com/foray/foray/internal/source/extract/line"
)

const (
	maxPages = 5000
	// maxPageChars bounds the work of laying out one page. A dense one has 10,000.
	maxPageChars = 200_000
	maxTime      = 2 * time.Minute
	// maxPageNumberBytes allows for a page number stamped on a scanned page.
	maxPageNumberBytes = 4
)

// ErrScanned means that a PDF has pictures and no text.
var ErrScanned = errors.New("the PDF is a scan with no text; run it through OCR first")

// Read fills in p from a PDF.
func Read(p *page.Page, body []byte) error {
	pool, err := sandboxes()
	if err != nil {
		return fmt.Errorf("start the PDF reader: %w", err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), maxTime)
	defer cancel()
	reader, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return fmt.Errorf("start the PDF reader: %w", err)
	}
	stop := context.AfterFunc(ctx, func() { _ = reader.Kill() }) // the call that it ends reports the failure
	defer func() {
		if stop() {
			_ = reader.Close() // nothing was written
		}
	}()
	drawnPages, err := load(p, reader, body)
	if err == nil {
		err = write(ctx, p, drawnPages)
	}
	switch {
	case err == nil, errors.Is(err, ErrScanned), errors.Is(err, fault.ErrTooLarge):
		return err
	case ctx.Err() != nil:
		return fmt.Errorf("not read in %s: %w", maxTime, fault.ErrTooLarge)
	case errors.Is(err, pdferrors.ErrPassword):
		return errors.New("the PDF needs a password; save a copy without one")
	}
	cause, _, _ := strings.Cut(err.Error(), "\n")
	return fmt.Errorf("the PDF is damaged (%s); save or download it again", cause)
}

// drawnPage is what is drawn on one page.
type drawnPage struct {
	words []word
	drawing
	// height is the extent of the paper.
	height span
}

// load returns what is drawn on each page, and gives p its title and date.
func load(p *page.Page, reader pdfium.Pdfium, body []byte) ([]drawnPage, error) {
	opened, err := reader.OpenDocument(&requests.OpenDocument{File: &body})
	if err != nil {
		return nil, err
	}
	doc := opened.Document
	count, err := reader.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: doc})
	if err != nil {
		return nil, err
	}
	if count.PageCount > maxPages {
		return nil, fmt.Errorf("over %d pages: %w", maxPages, fault.ErrTooLarge)
	}
	drawnPages := make([]drawnPage, count.PageCount)
	var total, longest int
	for i := range drawnPages {
		drawnPages[i], err = loadPage(reader, requests.Page{ByIndex: &requests.PageByIndex{Document: doc, Index: i}})
		if err != nil {
			return nil, fmt.Errorf("page %d: %w", i+1, err)
		}
		size := textBytes(drawnPages[i].words)
		total += size
		if total > fault.MaxBytes {
			return nil, fmt.Errorf("over %d MiB of text: %w", fault.MaxBytes>>20, fault.ErrTooLarge)
		}
		longest = max(longest, size)
		if drawnPages[i].hasPicture && size <= maxPageNumberBytes {
			p.Scanned = append(p.Scanned, i+1)
		}
	}
	if len(p.Scanned) > 0 && longest <= maxPageNumberBytes {
		return nil, ErrScanned
	}
	p.Title = line.Collapse(info(reader, doc, "Title"))
	// A file that was edited is as new as the edit.
	dates := []time.Time{dateOf(info(reader, doc, "CreationDate")), dateOf(info(reader, doc, "ModDate"))}
	p.Published = slices.MaxFunc(dates, time.Time.Compare)
	return drawnPages, nil
}

// dateOf returns the day of a PDF's date, such as "D:20260304120000Z", or the zero time.
func dateOf(field string) time.Time {
	digits := strings.TrimPrefix(field, "D:")
	if len(digits) < len("20060102") {
		return time.Time{}
	}
	return value.Timestamp(digits[:4] + "-" + digits[4:6] + "-" + digits[6:8])
}

func loadPage(reader pdfium.Pdfium, at requests.Page) (drawnPage, error) {
	glyphs, err := loadGlyphs(reader, at)
	if err != nil {
		return drawnPage{}, err
	}
	view := uprightView(glyphs)
	drawn, err := loadDrawing(reader, at, view)
	if err != nil {
		return drawnPage{}, err
	}
	paper, err := reader.FPDF_GetPageBoundingBox(&requests.FPDF_GetPageBoundingBox{Page: at})
	if err != nil {
		return drawnPage{}, err
	}
	corners := cornersOf(paper.Rect)
	letters := dropLeaders(place(glyphs, view))
	drawn.across = markStruck(letters, drawn.across)
	words := toWords(letters)
	markScripts(words)
	return drawnPage{words: words, drawing: drawn, height: view.bounds(corners[:]...).y}, nil
}

func textBytes(words []word) (n int) {
	for _, w := range words {
		n += len(w.text)
	}
	return n
}

func info(reader pdfium.Pdfium, doc references.FPDF_DOCUMENT, tag string) string {
	got, err := reader.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: doc, Tag: tag})
	if err != nil {
		return ""
	}
	return got.Value
}
