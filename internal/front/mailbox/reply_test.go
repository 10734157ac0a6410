package mailbox

import (
	"strings"
	"testing"

	"github.com/foray/foray/internal/config/team"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	head   = "From: Ann Lee <ann@example.com>\nTo: foray+tag@example.com\nSubject: Re: Waiting for you\n"
	notice = team.ReplyMarker + "\n\nWaiting for you: Compare\n\napprove\n"
	asHTML = "Content-Type: text/html\n\n"
)

var (
	quoted   = "> " + strings.ReplaceAll(notice, "\n", "\n> ")
	review   = &forayv1.Wait{Kind: forayv1.WaitKind_WAIT_KIND_PLAN}
	question = &forayv1.Wait{Kind: forayv1.WaitKind_WAIT_KIND_QUESTION, Choices: []string{"the bank", "the insurer"}}
)

// replies holds what follows head in a message, and the text that its sender wrote.
var replies = map[string]string{
	"\nthe bank\n\nOn Mon, Jan 5, 2026 at 9:00 AM Foray <foray@example.com> wrote:\n" + quoted:        "the bank",
	"\nthe bank\nOn Mon, Jan 5, 2026 at 9:00 AM Foray <\nforay@example.com> wrote:\n\n" + quoted:      "the bank",
	"\nthe bank\nAm 05.01.26 um 09:00 schrieb Foray:\n" + quoted:                                      "the bank",
	"\nLe 5 janv. 2026 à 09:00, Foray <foray@example.com> a écrit\u00a0:\n" + quoted + "\n\nthe bank": "the bank",
	"\n2026年1月5日(月) 9:00 Foray <foray@example.com>:\n" + quoted:                                       "",
	"\nthe bank\n________________________________\nFrom: Foray <foray@example.com>\n\n" + notice:      "the bank",
	"\nthe bank\n-----Original Message-----\n" + notice:                                               "the bank",
	"\n\nFrom: Foray <foray@example.com>\nSent: Monday\n\n" + notice:                                  "",
	"\nW dniu 5.01.2026 o 09:00, Foray pisze:\n" + quoted + "\n\nthe bank":                            "the bank",
	"\nDen 2026-01-05 kl. 09:00, skrev Foray:\n\n" + quoted:                                           "",
	"\nOf 2:\nthe bank\n" + quoted:                                                                    "Of 2: the bank",
	"\n👍\n\nAnn Lee reacted via Gmail\n\n" + quoted:                                                   "",
	"\n[like] Ann Lee reacted to your message:\n________________________________\n" + notice:          "",

	"\n" + notice: "",
	"\n" + quoted: "",
	"\nHi,\n\nthe bank in\nZürich\n\nAnn Lee\nHead of Risk":          "the bank in Zürich",
	"\nthe bank\n-- \nAnn Lee, Head of Risk":                         "the bank",
	"\nthe bank\nBest regards,\nAnn":                                 "the bank",
	"\nthe bank\nAnn":                                                "the bank",
	"\nthe bank\nSent from my iPhone":                                "the bank",
	"\n\nSent from my iPhone\n\n" + quoted:                           "",
	"\n\n-- \nYes\n":                                                 "",
	"\nOn 5 January the price rose, so the bank\n\n" + quoted:        "On 5 January the price rose, so the bank",
	"Content-Type: text/plain; format=flowed; delsp=yes\n\n東京の \n銀行": "東京の銀行",
	"Content-Type: text/plain; charset=iso-8859-1\nContent-Transfer-Encoding: quoted-printable\n\nZ=FCri=\nch": "Zürich",
	"Content-Transfer-Encoding: base64\n\ndGhlIGJhbms=\n":                                                      "the bank",
	"Content-Type: text/plain; charset=unheard-of\n\napprove":                                                  "",
	asHTML + `<div>the <b>bank</b></div><div class="gmail_signature">Risk</div><blockquote>x</blockquote>`:     "the bank",
	asHTML + `<style>p{}</style><div><br></div><hr><div id="divRplyFwdMsg">x</div><p>approve</p>`:              "",
	asHTML + "<div>the\nbank &amp; co</div>\n<div>in Bern</div><div><br></div><div>Head of Risk</div>": "the bank & co " +
		"in Bern",
	"Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/plain\nContent-Disposition: attachment\n\n" +
		"approve\n--b\nContent-Type: text/html\n\n<p>the bank</p>\n--b--\n": "the bank",
}

func letterOf(t testing.TB, rest string) letter {
	t.Helper()
	l, err := parse([]byte(strings.ReplaceAll(head+rest, "\n", "\r\n")))
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestOnlyWhatTheSenderWroteIsTheAnswer(t *testing.T) {
	for rest, want := range replies {
		l := letterOf(t, rest)
		if _, got, err := answerOf(l, question, true); got != want || (err != nil) != (want == "") || l.automatic {
			t.Errorf("%q gives %q and %v, want %q", rest, got, err, want)
		}
	}
}

func TestAVerdictIsNeverGuessed(t *testing.T) {
	const approved, rejected = forayv1.Verdict_VERDICT_APPROVED, forayv1.Verdict_VERDICT_REJECTED
	for text, want := range map[string]struct {
		verdict forayv1.Verdict
		reason  string
	}{
		"approve": {approved, ""}, "Approved.\nAnn": {approved, ""}, `"Approve"`: {approved, ""},
		"Yes, thanks!": {approved, ""}, "reject": {rejected, ""}, "No": {rejected, ""},
		"Reject: leave out\nBirch": {rejected, "leave out Birch"}, "No, too dear": {rejected, "too dear"},
		"approve if Bo agrees": {}, "Approve\nbut only under $5": {}, "Approve?": {}, "I do not approve": {},
		"Approve\n\nBut only under $5": {}, "Yes\n\nif Bo agrees": {},
		"Approve\n\nIf you are not the intended recipient, delete this.": {approved, ""},
		"Reject\n\nLeave out\nBirch\n\nHead of Risk":                     {rejected, "Leave out Birch"},
		"Reject\n\nAnn Lee\nHead of Risk":                                {rejected, ""},

		"No problem": {}, "Rejection would be unfair": {}, "yesterday's was better": {},
	} {
		verdict, reason, err := answerOf(letterOf(t, "\n"+text+"\n\n"+quoted), review, true)
		if verdict != want.verdict || reason != want.reason || (err != nil) != (verdict == 0) {
			t.Errorf("%q gives %v, %q and %v", text, verdict, reason, err)
		}
	}
	if verdict, _, err := answerOf(letterOf(t, "\napprove"), review, false); err == nil {
		t.Errorf("what was not shown is %v", verdict)
	}
	for text, want := range map[string]string{"2": "the insurer", "1.": "the bank", "3": "3"} {
		if _, got, _ := answerOf(letterOf(t, "\n"+text), question, true); got != want {
			t.Errorf("%q picks %q", text, got)
		}
	}
}

func TestANumberThatIsAChoiceMeansItself(t *testing.T) {
	seats := &forayv1.Wait{Kind: forayv1.WaitKind_WAIT_KIND_QUESTION, Choices: []string{"2", "5"}}
	for _, text := range []string{"2", "2."} {
		if _, got, _ := answerOf(letterOf(t, "\n"+text), seats, true); got != "2" {
			t.Errorf("%q picks %q", text, got)
		}
	}
}

func TestAutomaticMessagesAreKnown(t *testing.T) {
	for header, want := range map[string]bool{
		"Auto-Submitted: auto-replied (vacation)":                     true,
		"auto-submitted: Auto-Generated; x=y":                         true,
		"Precedence: auto_reply":                                      true,
		"X-Autoreply: yes":                                            true,
		"X-MS-Exchange-Generated-Message-Source: Mailbox Rules Agent": true,
		"Return-Path: <>":                                             true,
		"List-Id: <all.example.com>":                                  true,
		"From: Mail System <MAILER-DAEMON@example.com>":               true,
		"Subject: =?utf-8?q?R=C3=A9ponse_automatique?= : Waiting":     true,
		"Subject: Automatic reply: Waiting for you":                   true,
		"Content-Type: multipart/report; report-type=x; boundary=b":   true,
		"Auto-Submitted: no":                                          false,
		"Subject: Re: Waiting for you: compare out of office tools":   false,
		"X-Auto-Response-Suppress: All\nReturn-Path: <a@example.com>": false,
	} {
		if l, err := parse([]byte(header + "\n\napprove")); err != nil || l.automatic != want {
			t.Errorf("with %q, it is automatic: %t (%v)", header, l.automatic, err)
		}
	}
}

func TestAMessageWithoutAnIDIsKnownWhenItComesAgain(t *testing.T) {
	identity := func(via, date string) string {
		return letterOf(t, "Received: by "+via+"\nDate: "+date+" Jan 2026 09:00:00 +0000\n\nstart").identity
	}
	if identity("a", "5") != identity("b", "5") {
		t.Error("a second delivery is taken for a new message")
	}
	if identity("a", "5") == identity("a", "12") {
		t.Error("next week's message is taken for a repeat")
	}
}
