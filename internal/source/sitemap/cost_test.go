package sitemap

import (
	"compress/gzip"
	"errors"
	"strings"
	"testing"
)

func TestAPackedFileCostsWhatItUnpacksTo(t *testing.T) {
	t.Parallel()
	text := strings.Repeat("http://acme.example/\n", 10_000)
	packed := zipped(t, text)
	want := Cost([]byte(text))
	if got := Cost([]byte(packed)); got != want || got < int64(len(text)) {
		t.Errorf("%d bytes cost %d, and %d when packed", len(text), want, got)
	}

	joined := []byte(packed + zipped(t, "http://acme.example/a"))
	if got, err := Parse(base, joined); err != nil || len(got.Pages) != 2 || Cost(joined) < want {
		t.Errorf("two members cost %d, and give %v, %v", Cost(joined), got, err)
	}

	understated := []byte(packed[:len(packed)-4] + "\x09\x00\x00\x00")
	if data, err := inflate(understated, len(text)/2); !errors.Is(err, gzip.ErrChecksum) {
		t.Errorf("a file that claims 9 bytes gives %d, and %v", len(data), err)
	}
}
