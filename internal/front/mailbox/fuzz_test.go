package mailbox

import (
	"encoding/base64"
	"html"
	"maps"
	"mime/quotedprintable"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/foray/foray/internal/config/team"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// FuzzReply reads its input as a whole message, and as a text within replies of several forms.
func FuzzReply(f *testing.F) {
	for _, rest := range slices.Concat(slices.Sorted(maps.Keys(replies)), approvals, nonApprovals) {
		f.Add(head + rest)
		f.Add(rest)
	}
	f.Fuzz(func(t *testing.T, input string) {
		checkMessage(t, input)
		checkQuoted(t, input)
		checkConditional(t, input)
	})
}

func checkMessage(t *testing.T, raw string) {
	l, err := parse([]byte(raw))
	if err != nil {
		return
	}
	_, text, _ := answerOf(l, question, true)
	if !utf8.ValidString(text) || strings.ContainsAny(text+l.id, "\r\n\x00") {
		t.Errorf("the answer is %q, and the id %q", text, l.id)
	}
	if verdict, _, _ := answerOf(l, review, false); verdict == forayv1.Verdict_VERDICT_APPROVED {
		t.Error("what was not shown is approved")
	}
}

// checkQuoted requires that what is quoted, or follows the notice's first line or a signature's dashes,
// neither gives an answer nor changes one.
func checkQuoted(t *testing.T, text string) {
	text = "approve\n\n" + text
	letters := []letter{letterOf(t, asHTML+"<blockquote>"+html.EscapeString(text)+"</blockquote>")}
	for _, below := range []string{quote(text), team.ReplyMarker + "\n" + text, "-- \n" + text} {
		if got := written("the bank\n"+below, ""); !slices.Equal(got, []string{"the bank"}) {
			t.Errorf("%q is taken from a reply above %q", got, below)
		}
		letters = append(letters, encodings(t, below)...)
	}
	for _, l := range letters {
		for _, w := range []*forayv1.Wait{review, question} {
			if verdict, answer, err := answerOf(l, w, true); err == nil {
				t.Errorf("%q gives %v and %q", l.text, verdict, answer)
			}
		}
	}
	for _, l := range encodings(t, "approve\n\n"+quote(text)) {
		if !approves(l) {
			t.Errorf("a quotation spoils the approval in %q", l.text)
		}
	}
}

// checkConditional requires that no text hides a condition. Only the notice's first line ends what the sender wrote.
func checkConditional(t *testing.T, text string) {
	bodies := []string{"approve if " + text, "approve\n\n" + quote(text) + "\n\nBut only under $5"}
	if !strings.Contains(strings.Join(strings.FieldsFunc(text, isBlank), " "), team.ReplyMarker) {
		bodies = append(bodies, "approve\n"+text+"\n\nBut only under $5", "If Bo agrees\n"+text+"\n\napprove")
	}
	for _, body := range bodies {
		if slices.ContainsFunc(encodings(t, body), approves) {
			t.Errorf("%q approves", body)
		}
	}
}

func quote(text string) string { return "> " + strings.ReplaceAll(text, "\n", "\n> ") }

// encodings returns a text as it is read from base64, and from quoted-printable in a nested part beside an attachment.
func encodings(t *testing.T, text string) []letter {
	var printable strings.Builder
	w := quotedprintable.NewWriter(&printable)
	w.Binary = true
	_, _ = w.Write([]byte(text)) // a builder takes all
	_ = w.Close()
	// Quoted-printable cannot spell these boundaries.
	nested := "Content-Type: multipart/mixed; boundary=\"=_a\"\n\n" +
		"--=_a\nContent-Type: text/plain\nContent-Disposition: attachment\n\napprove\n" +
		"--=_a\nContent-Type: multipart/alternative; boundary=\"=_b\"\n\n" +
		"--=_b\nContent-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: quoted-printable\n\n" +
		strings.ReplaceAll(printable.String(), "\r\n", "\n") + "\n--=_b--\n--=_a--\n"
	return []letter{
		letterOf(t, "Content-Transfer-Encoding: base64\n\n"+base64.StdEncoding.EncodeToString([]byte(text))),
		letterOf(t, nested),
	}
}
