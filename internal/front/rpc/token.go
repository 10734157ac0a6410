package rpc

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/foray/foray/internal/service"
)

// Token lets a caller in under a name, which goes into the logs of its runs.
type Token struct {
	Name   string
	Role   service.Role
	Secret string
}

const (
	// shortLength is the length below which a bare line is more likely a name than a secret.
	shortLength = 16
	// unguessableLength is that of 128 random bits in base64.
	unguessableLength = 22
)

var (
	tokenName   = regexp.MustCompile(`^[\w.@-]{1,64}$`)
	tokenSecret = regexp.MustCompile(`^[!-~]+$`)
	// misspelt matches NAME:ROLE:SECRET with other separators. Where those are common
	// in real secrets, it takes a role's word between them.
	misspelt = regexp.MustCompile(`(?i)^["']?[\w.@-]+["']?[,;|]["']?[a-z]{3,10}["']?[,;|]` +
		`|(^|[,;|])["']?(read|run|review|admin)["']?([,;|]|$)|[/\\=+,;|](read|run|review|admin)[/\\=+,;|]`)
	// doubtful matches a bare line that reads as an address, or as a name with a secret.
	doubtful = regexp.MustCompile(`(?i)^[\w.+-]+@[\w-]+\.[\w.-]+$|^[a-z][\w.@-]*[,;|=][^=]|^[a-z]+\.[a-z.-]+$` +
		`|^[a-z]+([_-][a-z]+){1,2}$|[a-z]\.(read|run|review|admin)\.|^[a-z]+[_-](read|run|review)[_-]`)
)

// ParseToken reads NAME:ROLE:SECRET, or a bare secret for an admin named
// "admin". Its errors never hold the secret.
func ParseToken(text string) (Token, error) {
	var t Token
	switch parts := strings.SplitN(strings.TrimSpace(text), ":", 3); len(parts) {
	case 1:
		if misspelt.MatchString(parts[0]) && strings.ContainsAny(parts[0], `,;|/\=+`) {
			return Token{}, errors.New(
				"this looks like NAME:ROLE:SECRET without its colons, and would be an admin's secret (use colons, " +
					"or if it is a secret, write admin:admin:SECRET)")
		}
		t = Token{Name: "admin", Role: service.Admin, Secret: parts[0]}
	case 3:
		t = Token{Name: parts[0], Role: service.Role(parts[1]), Secret: parts[2]}
	}
	if !slices.Contains(service.Roles, t.Role) || !tokenName.MatchString(t.Name) || !tokenSecret.MatchString(t.Secret) {
		return Token{}, errors.New(
			"a token is a SECRET without colons or spaces, or NAME:ROLE:SECRET with the role read, run, review or admin")
	}
	return t, nil
}

// Doubt says why a line that ParseToken takes may be a slip, or is empty. It never holds the secret.
func Doubt(text string) string {
	text = strings.TrimSpace(text)
	const asAdmin = ", yet it lets anyone in as an admin (remove the line, or write NAME:ROLE:SECRET)"
	bare := !strings.Contains(text, ":")
	switch {
	case bare && len(text) < shortLength:
		return "it is too short for a secret and may be a name" + asAdmin
	case bare && doubtful.MatchString(text):
		return "it looks like a name or an address" + asAdmin
	case bare && strings.Trim(text, text[:1]) == "":
		return "it is one character over and over" + asAdmin
	case strings.ContainsAny(text[len(text)-1:], `"',;`):
		return "its secret ends in a quote or a separator, which counts as a part of it"
	}
	return ""
}

// CheckDistinct returns an error if two tokens have one secret.
func CheckDistinct(tokens []Token) error {
	holders := map[string]string{}
	for _, t := range tokens {
		if other, taken := holders[t.Secret]; taken {
			return fmt.Errorf("the tokens of %s and %s have the same secret (give each its own)", other, t.Name)
		}
		holders[t.Secret] = t.Name
	}
	return nil
}
