// Package office reads DOCX, XLSX and PPTX, and separated values, as their programs show them.
package office

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/source/extract/fault"
	"github.com/foray/foray/internal/source/extract/line"
)

// compoundFile starts the formats of Office before 2007, and any later file that has a password.
const compoundFile = "\xd0\xcf\x11\xe0"

// Sniff reports whether a file starts as those of Office do.
func Sniff(body []byte) bool {
	return bytes.HasPrefix(body, []byte("PK\x03\x04")) || bytes.HasPrefix(body, []byte(compoundFile))
}

// Read fills in p from a DOCX, XLSX or PPTX file. The content decides which it is.
func Read(p *page.Page, body []byte) error {
	if bytes.HasPrefix(body, []byte(compoundFile)) {
		if bytes.Contains(body, []byte("E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00a\x00c\x00k")) {
			return errors.New("the file needs a password; save a copy without one")
		}
		return fmt.Errorf("the format of Office before 2007 (DOC, XLS, PPT) is %w", fault.ErrUnsupported)
	}
	err := read(p, body)
	if err == nil || errors.Is(err, fault.ErrUnsupported) || errors.Is(err, fault.ErrTooLarge) {
		return err
	}
	return fmt.Errorf("the file is damaged (%w); save or download it again", err)
}

func read(p *page.Page, body []byte) error {
	a, err := openArchive(body)
	if err != nil {
		return err
	}
	name, err := a.mainPart()
	if err != nil {
		return err
	}
	main, err := a.part(name)
	if err != nil {
		return err
	}
	switch main.name {
	case "document":
		err = readDocument(p, main)
	case "workbook":
		err = readWorkbook(p, main)
	case "presentation":
		err = readPresentation(p, main)
	default:
		err = fault.ErrUnsupported
	}
	if err != nil {
		return err
	}
	// The text can do without a title and a date.
	if core, err := a.part("docProps/core.xml"); err == nil {
		p.Title = line.Collapse(core.child("title").value())
		// The date of creation is often that of a template.
		created, modified := value.Timestamp(core.child("created").value()), value.Timestamp(core.child("modified").value())
		p.Published = slices.MaxFunc([]time.Time{created, modified}, time.Time.Compare)
	}
	p.Links = a.links
	return nil
}
