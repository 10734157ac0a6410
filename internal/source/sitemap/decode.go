package sitemap

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strings"

	"github.com/foray/foray/internal/text/decode"
)

const (
	// maxBytes is the protocol's limit for one file, uncompressed.
	maxBytes = 50 << 20
	// maxURLBytes is the protocol's limit for an address.
	maxURLBytes = 2048
)

var (
	errTooLarge      = errors.New("larger than 50 MiB when uncompressed")
	declaredEncoding = regexp.MustCompile(`^\s*<\?xml[^>]*encoding\s*=\s*["']([^"']+)`)
)

// unpack returns a file, gzipped or not, as UTF-8 that XML accepts, without space around it. For a file
// past limit it returns the start, with errTooLarge.
func unpack(data []byte, limit int) ([]byte, error) {
	if bytes.HasPrefix(data, gzipStart) {
		var err error
		data, err = inflate(data, limit)
		if err != nil {
			return nil, fmt.Errorf("unpack gzip: %w", err)
		}
	}
	if len(data) > limit {
		start, _ := toXMLText(data[:min(limit, sniffBytes)])
		return start, errTooLarge
	}
	return toXMLText(data)
}

// toXMLText decodes a file, and blanks the control characters that XML forbids.
func toXMLText(data []byte) ([]byte, error) {
	contentType := "text/xml"
	if declaration := declaredEncoding.FindSubmatch(data); declaration != nil {
		contentType += "; charset=" + string(declaration[1])
	}
	text, _, err := decode.Text(data, contentType)
	if err != nil {
		return nil, err
	}
	text = bytes.Clone(text) // it may be the caller's data
	for i, b := range text {
		if b < ' ' && b != '\n' && b != '\r' {
			text[i] = ' '
		}
	}
	return bytes.TrimSpace(text), nil
}

// openXML returns a decoder that forgives bare ampersands and HTML's entities,
// placed after the root's start tag. The root has no name if there is none.
func openXML(data []byte) (*xml.Decoder, xml.StartElement) {
	d := xml.NewDecoder(bytes.NewReader(data))
	d.Strict = false
	d.Entity = xml.HTMLEntity
	// The data is UTF-8 by now, whatever it declares.
	d.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	for {
		token, err := d.Token()
		if root, ok := token.(xml.StartElement); ok || err != nil {
			return d, root
		}
	}
}

// eachChild visits the children of the open element. visit must consume its child.
func eachChild(d *xml.Decoder, visit func(xml.StartElement) error) error {
	for {
		token, err := d.Token()
		if err != nil {
			return err
		}
		switch t := token.(type) {
		case xml.StartElement:
			if err := visit(t); err != nil {
				return err
			}
		case xml.EndElement:
			return nil
		}
	}
}

func baseURL(base string) *url.URL {
	if u, err := url.Parse(base); err == nil {
		return u
	}
	return &url.URL{}
}

// resolve returns ref as an absolute web address, or "".
func resolve(base *url.URL, ref string) string {
	ref = strings.TrimSpace(ref)
	if ref == "" || len(ref) > maxURLBytes {
		return ""
	}
	u, err := base.Parse(ref)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return ""
	}
	return u.String()
}
