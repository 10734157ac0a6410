package workers

import (
	"cmp"
	"context"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Cite stores a text, with secrets masked, and returns a quote of it as evidence
// for a finding. The url says where the text came from: an http, https or file
// URL, or "tool:NAME". An empty quote stands for the whole text.
//
// Cite does not judge the quote. The orchestrator does, and it keeps a finding's
// value only if its quotes, of up to 600 characters, are in their texts and bear it out.
func (t *Task) Cite(ctx context.Context, url, text, quote string) (*forayv1.Evidence, error) {
	clean := func(s string) string { return t.Mask(strings.ToValidUTF8(s, "\uFFFD")) }
	text = clean(text)
	name, err := t.Store(ctx, []byte(text))
	if err != nil {
		return nil, err
	}
	return &forayv1.Evidence{Quote: cmp.Or(clean(quote), text), Url: clean(url), Sha256: name, FetchedAt: timestamppb.Now()}, nil
}
