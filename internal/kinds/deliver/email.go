package deliver

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/mail"
	"path"
	"strings"

	gomail "github.com/wneessen/go-mail"

	"github.com/foray/foray/internal/config/destination"
	"github.com/foray/foray/internal/output/render"
	"github.com/foray/foray/internal/runtime/build"
	"github.com/foray/foray/workers"
)

const (
	// emailBytes bounds a section of the text. JSON may make six times as much of it.
	emailBytes = 12_000
	// attachmentBytes keeps the encoded mail under the 10 MB that many servers allow.
	attachmentBytes = 7_000_000
)

var mediaTypes = map[string]gomail.ContentType{
	".html": "text/html; charset=utf-8", ".md": "text/markdown; charset=utf-8", ".json": "application/json",
	".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

type emailCall struct {
	From    string   `json:"from"`
	To      []string `json:"to"`
	Subject string   `json:"subject"`
	// Text is in lines, to be readable as JSON.
	Text        []string     `json:"text"`
	Attachments []attachment `json:"attachments,omitempty"`
	// Cards, if there are any, are sent in place of this mail.
	Cards []emailCard `json:"cards,omitempty"`

	replyTo, inReplyTo string
}

type attachment struct {
	Name  string `json:"name"`
	Bytes int    `json:"bytes"`
	// SHA256 names its blob.
	SHA256 string `json:"sha256"`
}

func email(d *destination.Destination, replyTo destination.ReplyAddress) channel {
	from := formatAddress(d.From)
	to := mapText(d.To, formatAddress)
	return channel{
		to:         strings.Join(to, ", ") + " from " + from,
		howToCheck: "ask " + d.To[0].Address + " or look in the log of " + d.Server,
		draft:      func(ctx context.Context, m *message) (any, error) { return m.email(ctx, emailCall{From: from, To: to}) },
		send: sendTool(d, func(ctx context.Context, call emailCall) (sent, error) {
			id := workers.ActionID(ctx)
			if call.Cards != nil && replyTo != nil {
				missed, err := call.sendCards(ctx, d, id, replyTo)
				return sent{ActionID: id, Missed: missed}, err
			}
			rejected, err := call.send(ctx, d, id)
			return sent{ActionID: id, Refused: rejected}, err
		}),
	}
}

// send returns the recipients that the server refused. id is the first part of the Message-ID.
func (call emailCall) send(ctx context.Context, d *destination.Destination, id string) (rejected []string, _ error) {
	atDomain := d.From.Address[strings.LastIndex(d.From.Address, "@"):]
	encoded, err := call.encode(ctx, id+atDomain)
	if err != nil {
		return nil, err
	}
	return submit(ctx, d, id, encoded)
}

// subjectOf breaks up "=?", which a reader would decode as the start of an encoded word that can hide a line break.
func subjectOf(title string) string { return strings.ReplaceAll(title, "=?", "= ?") }

func formatAddress(a *mail.Address) string {
	if a.Name == "" {
		return strings.Trim(a.String(), "<>")
	}
	return a.String()
}

func (m *message) email(ctx context.Context, call emailCall) (emailCall, error) {
	d := m.digest()
	call.Subject = subjectOf(d.title)
	call.Text = append([]string{d.title}, d.intro...)
	for i, lines := range d.shown(emailBytes, func(line string) string { return "- " + line }) {
		call.Text = append(call.Text, "", d.sections[i].heading)
		call.Text = append(call.Text, lines...)
	}
	call.Text = append(call.Text, "")
	room := attachmentBytes
	for _, name := range m.files() {
		var file bytes.Buffer
		var err error
		if m.isAboutChanges() {
			err = render.ChangesJSON(&file, m.run)
		} else {
			err = render.File(&file, name, m.run)
		}
		if err != nil {
			return call, err
		}
		if file.Len() > room {
			const text = "%s is left out: at %.1f MB, it would make this e-mail too large."
			call.Text = append(call.Text, fmt.Sprintf(text, name, float64(file.Len())/1e6))
			continue
		}
		blob, err := workers.TaskOf(ctx).Store(ctx, file.Bytes())
		if err != nil {
			return call, err
		}
		room -= file.Len()
		call.Attachments = append(call.Attachments, attachment{name, file.Len(), blob})
	}
	if len(call.Attachments) > 0 {
		names := mapText(call.Attachments, func(a attachment) string { return a.Name })
		call.Text = append(call.Text, "Attached: "+strings.Join(names, ", "))
	}
	call.Text = append(call.Text, m.emailFooter(d))
	call.Cards = m.emailCards(d)
	return call, nil
}

func (m *message) emailFooter(d digest) string {
	if link := m.link(); link != "" {
		return "Open in foray: " + link
	}
	return d.footer
}

// files names what an e-mail attaches, the most useful first.
func (m *message) files() []string {
	switch s := m.run.Study; {
	case m.isAboutChanges():
		return []string{"changes.json"}
	case m.content() != report:
		return nil
	case len(s.GetSubjects()) > 0 && len(s.GetAspects()) > 0:
		return []string{"report.html", "matrix.xlsx", "report.md"}
	}
	return []string{"report.html", "report.md"}
}

func (call emailCall) encode(ctx context.Context, messageID string) ([]byte, error) {
	msg := gomail.NewMsg()
	if err := cmp.Or(msg.From(call.From), msg.To(call.To...)); err != nil {
		return nil, refused("not delivered: %v", err)
	}
	if call.replyTo != "" {
		msg.SetGenHeader("Reply-To", call.replyTo)
	}
	msg.Subject(call.Subject)
	msg.SetMessageIDWithValue(messageID)
	msg.SetUserAgent("foray/" + build.Version())
	msg.SetGenHeader("Auto-Submitted", "auto-generated") // no out-of-office replies
	if call.inReplyTo != "" {
		msg.SetGenHeader("Auto-Submitted", "auto-replied")
		msg.SetGenHeader(gomail.HeaderInReplyTo, "<"+call.inReplyTo+">")
		msg.SetGenHeader(gomail.HeaderReferences, "<"+call.inReplyTo+">")
	}
	msg.SetBodyString(gomail.TypeTextPlain, strings.Join(call.Text, "\n")+"\n")
	for _, a := range call.Attachments {
		data, err := workers.TaskOf(ctx).Load(ctx, a.SHA256)
		if err != nil {
			return nil, transient("not delivered: load %s: %v", a.Name, err)
		}
		msg.AttachReadSeeker(a.Name, bytes.NewReader(data), gomail.WithFileContentType(mediaTypes[path.Ext(a.Name)]))
	}
	var encoded bytes.Buffer
	_, err := msg.WriteTo(&encoded)
	return encoded.Bytes(), err
}
