package web

import (
	"errors"
	"regexp"
	"strings"

	"connectrpc.com/connect"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

var (
	// commandHint matches advice that is of use only at a terminal.
	commandHint = regexp.MustCompile(` \((?:see )?foray [^)]*\)| \((?:[^()]* )?--[a-z][^()]*\)`)
	// quoted matches a user's own words within a message.
	quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	waitID = regexp.MustCompile(`\bw\d+ (was|expired)\b`)

	// pageWords puts the page's names in the place of those of the command line and the study file.
	pageWords = strings.NewReplacer(
		"another --id", "another name", " with --time-zone", " in its own field", "weekday in quotes", "weekday",
		", or a question with --aspect", ", or a question", " Set it with --price.", " Whoever runs the server can set it.",
		"an aspect", "a question", "aspect", "question",
		", as in choices: [cloud, on-premises]", ", as in: cloud, on-premises",
		" (us) ", " ", "both allow and deny", "both Read only and Never read",
	)
)

// advice spells a message of the service as a sentence in the page's words. What it quotes stays as it is.
func advice(message string) string {
	reword := func(text string) string {
		return waitID.ReplaceAllString(commandHint.ReplaceAllString(pageWords.Replace(text), ""), "it $1")
	}
	if rest, ok := strings.CutPrefix(message, "us is "); ok {
		message = "it is " + rest
	}
	var out strings.Builder
	from := 0
	for _, quote := range quoted.FindAllStringIndex(message, -1) {
		out.WriteString(reword(message[from:quote[0]]) + message[quote[0]:quote[1]])
		from = quote[1]
	}
	return sentence(out.String() + reword(message[from:]))
}

// plainly spells an error that is the caller's to mend.
func plainly(err error) string {
	if coded, ok := errors.AsType[*connect.Error](err); ok {
		return advice(coded.Message())
	}
	return advice(err.Error())
}

// contentWords names what a send holds.
func contentWords(content forayv1.SendContent) string {
	return map[forayv1.SendContent]string{
		forayv1.SendContent_SEND_CONTENT_UNSPECIFIED: "the report",
		forayv1.SendContent_SEND_CONTENT_REPORT:      "the report",
		forayv1.SendContent_SEND_CONTENT_CHANGES:     "the changes",
		forayv1.SendContent_SEND_CONTENT_DIGEST:      "the digest",
		forayv1.SendContent_SEND_CONTENT_WAITS:       "requests for approval",
		forayv1.SendContent_SEND_CONTENT_ALERTS:      "cost alerts",
	}[content]
}
