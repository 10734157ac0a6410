package mailbox

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/emersion/go-message"
	_ "github.com/emersion/go-message/charset" // reads texts that are not UTF-8
	"github.com/emersion/go-message/mail"
)

// maxParts bounds the search for a message's text.
const maxParts = 50

// letter is what matters of a message.
type letter struct {
	// id is its Message-ID, or empty. identity tells it from other messages in any case.
	id, identity string
	// from is only the sender's word. It is empty unless the message names exactly one.
	from, fromName string
	subject        string
	recipients     []string
	// automatic says that no person wrote it.
	automatic bool
	// text is empty if it has none that can be read.
	text string
	// laterText is that of the plain parts after the first, as a client sends what follows a picture.
	laterText string
}

var addressInHeader = regexp.MustCompile(`[\w.+'%=-]+@[\w.-]+`)

func parse(raw []byte) (letter, error) {
	body, err := mail.CreateReader(bytes.NewReader(raw))
	if body == nil {
		return letter{}, err
	}
	h := body.Header
	var l letter
	l.subject, _ = h.Subject() // one that cannot be decoded comes as it is
	l.identity = strings.TrimSpace(h.Get("Message-Id"))
	if l.identity == "" {
		l.identity = digestOf(raw, h)
	}
	if id, err := h.MessageID(); err == nil && len(id) <= 250 {
		l.id = id
	}
	if from, err := h.AddressList("From"); err == nil && len(from) == 1 && len(h.Values("From")) == 1 {
		l.from = strings.ToLower(from[0].Address)
		l.fromName = from[0].Name
	}
	// One malformed neighbour must not hide our address, so the lists are searched and not parsed.
	for _, key := range []string{"To", "Cc", "Delivered-To", "X-Original-To", "Envelope-To"} {
		l.recipients = append(l.recipients, addressInHeader.FindAllString(strings.Join(h.Values(key), ","), -1)...)
	}
	l.automatic = isAutomatic(h, l)
	if err == nil {
		l.text, l.laterText = textOf(body)
	}
	return l, nil
}

// digestOf leaves out the headers that servers add, which differ between two deliveries of one message.
// Without a date, only those tell two messages apart.
func digestOf(raw []byte, h mail.Header) string {
	if _, body, found := bytes.Cut(raw, []byte("\r\n\r\n")); found && h.Has("Date") {
		raw = fmt.Appendf(nil, "%q %q %q %s", h.Get("Date"), h.Get("From"), h.Get("Subject"), body)
	}
	return fmt.Sprintf("%x", sha256.Sum256(raw))
}

var (
	robotHeaders = []string{
		"X-Autoreply", "X-Autorespond", "X-Failed-Recipients", "List-Id", "X-MS-Exchange-Generated-Message-Source",
	}
	robot = regexp.MustCompile(`^(mailer-daemon|postmaster)@`)
	// awaySubject is for responders that set no header.
	awaySubject = regexp.MustCompile(`(?i)^\W*(auto(matic|mated)?[ -]?(reply|response)|auto:|out of (the )?office|` +
		`automatische antwort|abwesenheit|réponse automatique|respuesta automática|resposta automática|` +
		`risposta automatica|undeliver|delivery status notification|自動応答|自动回复)`)
)

// isAutomatic goes by RFC 3834, and by what responders and lists do that ignore it.
func isAutomatic(h mail.Header, l letter) bool {
	word := func(key string) string {
		value, _, _ := strings.Cut(strings.ToLower(h.Get(key)), ";")
		value, _, _ = strings.Cut(value, "(")
		return strings.TrimSpace(value)
	}
	declared := h.Has("Auto-Submitted") && word("Auto-Submitted") != "no"
	bulk := slices.Contains([]string{"bulk", "junk", "list", "auto_reply"}, word("Precedence"))
	bounce := word("Return-Path") == "<>" || word("Content-Type") == "multipart/report" || robot.MatchString(l.from)
	return declared || bulk || bounce || slices.ContainsFunc(robotHeaders, h.Has) || awaySubject.MatchString(l.subject)
}

// textOf returns the first plain text of a message, or else that of its first HTML, and then its other plain texts.
func textOf(body *mail.Reader) (text, later string) {
	var plain []string
	for range maxParts {
		part, err := body.NextPart()
		if message.IsUnknownCharset(err) {
			continue
		}
		if err != nil {
			break
		}
		header, inline := part.Header.(*mail.InlineHeader)
		if !inline {
			continue
		}
		switch kind, params, _ := header.ContentType(); {
		case kind == "text/plain":
			content := readPart(part.Body)
			if strings.EqualFold(params["delsp"], "yes") { // the space before such a break is not the writer's
				content = flowedBreak.ReplaceAllString(content, "$1")
			}
			if strings.TrimSpace(content) != "" {
				plain = append(plain, content)
			}
		case kind == "text/html" && text == "":
			text = textOfHTML(readPart(part.Body))
		}
	}
	if plain == nil {
		return text, ""
	}
	return plain[0], strings.Join(plain[1:], "\n\n")
}

// readPart marks where a part was cut short or damaged, so that its start does not pass for a whole approval.
func readPart(body io.Reader) string {
	data, err := io.ReadAll(body)
	if err != nil && len(data) > 0 {
		data = append(data, "…"...)
	}
	return strings.ReplaceAll(strings.ToValidUTF8(string(data), "\ufffd"), "\r\n", "\n")
}

var flowedBreak = regexp.MustCompile(`(?m)^([^>\n-][^\n]*) \n`)
