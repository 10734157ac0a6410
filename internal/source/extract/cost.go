package extract

import "bytes"

// Cost estimates the most memory that extracting a document takes, in bytes.
func Cost(body []byte) int64 {
	const (
		// A text is copied as it is decoded, parsed and rendered. Each tag becomes a node in two trees, and
		// each line or cell of other text a block.
		perByte, perTag, perBreak = 8, 600, 100
		// A PDF, a ZIP or a gzip holds several times its size.
		perPackedByte = 40
	)
	for _, magic := range []string{"%PDF-", "PK\x03\x04", "\x1f\x8b"} {
		if bytes.HasPrefix(body, []byte(magic)) {
			return perPackedByte * int64(len(body))
		}
	}
	count := func(sign byte) int64 { return int64(bytes.Count(body, []byte{sign})) }
	return perByte*int64(len(body)) + max(perTag*count('<'), perBreak*(count('\n')+count(',')))
}
