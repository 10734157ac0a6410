// Package fault holds the limit and the errors that the readers of all formats share.
package fault

import "errors"

// MaxBytes caps a document, both as given and once inflated.
const MaxBytes = 64 << 20

var (
	// ErrUnsupported means that the document is in none of the formats read.
	ErrUnsupported = errors.New("not HTML, Markdown, text, CSV, PDF, DOCX, XLSX or PPTX; convert it to one of them")
	// ErrTooLarge means that a document is past MaxBytes or another limit on its size.
	ErrTooLarge = errors.New("the document is too large; split it into smaller ones")
	// ErrReader means that a reader panicked.
	ErrReader = errors.New("foray has a fault in reading this document; save it in another format")
)
