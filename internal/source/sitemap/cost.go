package sitemap

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"io"
)

// gzipStart starts each member of a gzip file.
var gzipStart = []byte{0x1f, 0x8b, 8}

// Cost estimates the most memory that Parse or ParseFeed takes for a file, in bytes.
func Cost(data []byte) int64 {
	// The text is copied as it is unpacked and decoded, and again into entries.
	const perByte = 8
	if bytes.HasPrefix(data, gzipStart) {
		return perByte * min(inflatedSize(data), maxBytes)
	}
	return perByte * int64(len(data))
}

// inflatedSize returns the most that a sound gzip file holds, without inflating it.
func inflatedSize(packed []byte) int64 {
	const maxRatio, sizeBytes = 1032, 4
	most := maxRatio * int64(len(packed))
	// The size at the end of a file is only that of its last member.
	if len(packed) < sizeBytes || bytes.Count(packed, gzipStart) > 1 {
		return most
	}
	return min(most, int64(binary.LittleEndian.Uint32(packed[len(packed)-sizeBytes:])))
}

// inflate returns up to one byte more than limit. It stops where a file holds more than Cost allowed for.
func inflate(packed []byte, limit int) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	declared := inflatedSize(packed)
	data, err := io.ReadAll(io.LimitReader(r, min(declared, int64(limit))+1))
	if err == nil && int64(len(data)) > declared {
		return nil, gzip.ErrChecksum
	}
	return data, err
}
