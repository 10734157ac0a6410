package fetch

import (
	"bytes"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// A challenge says little. A page with more text than this is taken for
// content, even if it is about challenges.
const maxChallengeText = 1000

var (
	// challengeMarks occur in the markup of the bot walls themselves, and not in
	// the scripts that the same vendors add to ordinary pages.
	challengeMarks = []string{
		"_cf_chl_opt", "cf-browser-verification", "cf-challenge-running", "captcha-delivery.com",
		"px-captcha", "incapsula incident id", "anubis_challenge", "sec-if-cpt-container",
	}
	challengeTitles = []string{
		"just a moment", "attention required! | cloudflare", "access denied", "ddos-guard", "robot check",
		"pardon our interruption", "vercel security checkpoint", "client challenge", "human verification",
		"one moment, please", "access to this page has been denied",
	}
	challengePhrases = []string{
		"verify you are human", "verify you are a human", "verifying you are human", "verify that you are human",
		"confirm you are human", "checking your browser", "checking if the site connection is secure",
		"enable javascript and cookies to continue", "are you a robot", "complete the security check",
		"complete the captcha", "unusual traffic from your",
	}
)

func challengeError(u *url.URL, status int) *Error {
	err := failure(Blocked, u, "the site shows a challenge to keep robots out; %s", SaveACopy)
	err.Status = status
	return err
}

// isChallenge reports whether an answer is a bot wall in place of the page.
func isChallenge(header http.Header, body []byte) bool {
	if header.Get("Cf-Mitigated") == "challenge" || header.Get("X-Vercel-Mitigated") == "challenge" ||
		slices.Contains([]string{"challenge", "captcha"}, header.Get("X-Amzn-Waf-Action")) {
		return true
	}
	if !IsHTML(header.Get("Content-Type"), body) {
		return false
	}
	title, text, short := shortText(body)
	if !short {
		return false
	}
	markup := strings.ToLower(string(body))
	return slices.Contains(challengeTitles, strings.TrimRight(title, ".… ")) ||
		slices.ContainsFunc(challengePhrases, func(s string) bool { return strings.Contains(text, s) }) ||
		slices.ContainsFunc(challengeMarks, func(s string) bool { return strings.Contains(markup, s) })
}

// IsHTML goes by a response's Content-Type, or by its body if it has none.
func IsHTML(contentType string, body []byte) bool {
	if contentType == "" {
		contentType = http.DetectContentType(body)
	}
	return strings.Contains(strings.ToLower(contentType), "html")
}

// shortText returns a page's title and all its text, in lower case, unless
// there is more of it than a challenge has.
func shortText(body []byte) (title, text string, short bool) {
	tokens := html.NewTokenizer(bytes.NewReader(body))
	var within string
	for len(text) <= maxChallengeText {
		switch tokens.Next() {
		case html.ErrorToken:
			return title, text, true
		case html.StartTagToken:
			name, _ := tokens.TagName()
			within = string(name)
		case html.TextToken:
			if within == "script" || within == "style" {
				continue
			}
			words := strings.Join(strings.Fields(strings.ToLower(string(tokens.Text()))), " ")
			if within == "title" && title == "" {
				title = words
			}
			if words != "" {
				text += words + " "
			}
		default:
			within = ""
		}
	}
	return "", "", false
}
