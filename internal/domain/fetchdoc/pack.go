package fetchdoc

import (
	"bytes"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
)

var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// Pack returns the blob for a part's JSON.
func Pack(data []byte) []byte {
	var packed bytes.Buffer
	w := compressors.Get().(*gzip.Writer)
	defer compressors.Put(w)
	w.Reset(&packed)
	_, _ = w.Write(data) // to memory
	_ = w.Close()
	return packed.Bytes()
}

// Unpack returns the JSON in a blob, or the first limit bytes of it.
func Unpack(packed []byte, limit int64) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(r, limit))
}
