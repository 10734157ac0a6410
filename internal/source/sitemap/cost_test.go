package sitemap_test

import (
	"bytes"
	"compress/gzip"
	"testing"

	"github.com/foray/foray/internal/source/sitemap"
)

func TestAPackedFileCostsWhatItUnpacksTo(t *testing.T) {
	t.Parallel()
	text := bytes.Repeat([]byte("http://acme.example/\n"), 10_000)
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(text)
	_ = w.Close()
	if got, want := sitemap.Cost(packed.Bytes()), sitemap.Cost(text); got != want || got < int64(len(text)) {
		t.Errorf("%d bytes cost %d, and %d when packed", len(text), want, got)
	}
}
