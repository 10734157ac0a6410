package fetchdoc_test

import (
	"testing"
	"time"

	"github.com/foray/foray/internal/domain/fetchdoc"
	"github.com/foray/foray/internal/domain/page"
)

func TestADocumentThatCannotBeEncodedIsNotStoredAsEmpty(t *testing.T) {
	t.Parallel()
	doc := fetchdoc.Document{Page: &page.Page{Published: time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)}}
	stored, err := fetchdoc.Store(doc, func(data []byte) (string, error) {
		if len(data) == 0 {
			t.Error("an empty blob was stored")
		}
		return "name", nil
	})
	if err == nil {
		t.Errorf("it is stored as %v", stored)
	}
}
