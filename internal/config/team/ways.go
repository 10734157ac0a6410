package team

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/foray/foray/internal/config/yamlfile"
	"github.com/foray/foray/internal/domain/study"
	"github.com/foray/foray/internal/text/tidy"
)

// Variable names an environment variable that holds a secret.
type Variable string

func parseVariable(s string) (Variable, error) {
	if !yamlfile.VariableName.MatchString(s) {
		return "", errors.New("that key takes the bare name of an environment variable, such as MY_SECRET")
	}
	return Variable(s), nil
}

func variableKey(key string, v *Variable) yamlfile.Field {
	return yamlfile.Key(key, yamlfile.Into(v, yamlfile.Parsed(parseVariable)))
}

// Read returns the secret, or "" if no variable is named. what is the setting that names it.
func (v Variable) Read(what string, getenv func(string) string) (string, error) {
	secret := strings.TrimSpace(getenv(string(v)))
	if v != "" && secret == "" {
		// The name stays out, in case the secret itself was given as one.
		return "", fmt.Errorf("the variable that %s names is not set", what)
	}
	return secret, nil
}

// SignIn is an OpenID Connect provider, and foray's registration there.
type SignIn struct {
	Issuer, ClientID string
	// ClientSecret is empty for a public client.
	ClientSecret Variable
	// Scopes are asked for besides openid and email.
	Scopes []string
	// GroupsClaim lists a person's groups, and VerifiedClaim says that their address is theirs.
	GroupsClaim, VerifiedClaim string
	// Label names the provider on the button.
	Label string
	// Session is how long a sign-in lasts.
	Session time.Duration
}

func readSignIn(n yamlfile.Node) (*SignIn, error) {
	s := &SignIn{
		GroupsClaim: "groups", VerifiedClaim: "email_verified", Label: "your company account", Session: 12 * time.Hour,
	}
	err := n.Fields("sign-in", []yamlfile.Field{
		yamlfile.Key("issuer", yamlfile.Into(&s.Issuer, yamlfile.Parsed(parseIssuer))),
		yamlfile.Key("client-id", yamlfile.Into(&s.ClientID, yamlfile.Node.Text)),
		variableKey("client-secret-env", &s.ClientSecret),
		yamlfile.Key("scopes", yamlfile.Into(&s.Scopes, yamlfile.Node.Texts)),
		yamlfile.Key("groups-claim", yamlfile.Into(&s.GroupsClaim, yamlfile.Node.Text)),
		yamlfile.Key("verified-claim", yamlfile.Into(&s.VerifiedClaim, yamlfile.Node.Text)),
		yamlfile.Key("label", yamlfile.Into(&s.Label, yamlfile.Node.Text)),
		yamlfile.Key("session", yamlfile.Into(&s.Session, yamlfile.Parsed(parseLength))),
	})
	if err == nil && (s.Issuer == "" || s.ClientID == "") {
		err = errors.New("sign-in needs issuer and client-id")
	}
	return s, err
}

func parseIssuer(s string) (string, error) {
	u, err := url.Parse(s)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "https" && (u.Scheme != "http" || !isLoopback(u.Hostname())):
		return "", errors.New("issuer must be an https URL, such as https://login.example.com")
	case strings.Contains(u.Path, "/.well-known/"):
		return "", errors.New("issuer is the address before /.well-known/openid-configuration")
	}
	return s, nil
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

func parseLength(s string) (time.Duration, error) {
	d, err := study.ParseDuration(s)
	if err == nil && d <= 0 {
		err = errors.New("that time must be above zero")
	}
	return d, err
}

// Slack is the Slack app whose commands and buttons foray takes.
type Slack struct {
	SigningSecret Variable
	// Workspace is the id of the only one that is heard, or of an Enterprise Grid organisation.
	Workspace string
	// ReportTo names the destination that gets the report of a goal started from Slack.
	ReportTo string
}

var workspaceID = regexp.MustCompile(`^[TE][A-Z0-9]{2,20}$`)

func readSlack(n yamlfile.Node) (*Slack, error) {
	s := &Slack{}
	err := n.Fields("slack", []yamlfile.Field{
		variableKey("signing-secret-env", &s.SigningSecret),
		yamlfile.Key("workspace", yamlfile.Into(&s.Workspace, yamlfile.Node.Text)),
		yamlfile.Key("report-to", yamlfile.Into(&s.ReportTo, yamlfile.Node.Text)),
	})
	if err == nil && (s.SigningSecret == "" || !workspaceID.MatchString(s.Workspace)) {
		err = errors.New("slack needs signing-secret-env, and as workspace an ID such as T012AB3CD")
	}
	return s, err
}

// Mailbox is the IMAP mailbox that foray reads.
type Mailbox struct {
	// Address is the mailbox's own. Mail to it with a +tag must arrive there too.
	Address string
	// Server is a host and a port, and TLS one of tls, starttls and none.
	Server, TLS  string
	User, Folder string
	// Key signs the addresses that replies go to.
	Password, Key Variable
	// Every is the time between two looks.
	Every time.Duration
}

// maxMailboxName leaves room for a tag in the 64 characters before an address's @.
const maxMailboxName = 64 - len("+") - replyTagLength

func readMailbox(n yamlfile.Node) (*Mailbox, error) {
	m := &Mailbox{Folder: "INBOX", Every: 30 * time.Second}
	err := n.Fields("mailbox", []yamlfile.Field{
		yamlfile.Key("address", yamlfile.Into(&m.Address, yamlfile.Parsed(ParseAddress))),
		yamlfile.Key("server", yamlfile.Into(&m.Server, yamlfile.Node.Text)),
		yamlfile.Key("tls", yamlfile.Into(&m.TLS, yamlfile.Node.Text)),
		yamlfile.Key("user", yamlfile.Into(&m.User, yamlfile.Node.Text)),
		yamlfile.Key("folder", yamlfile.Into(&m.Folder, yamlfile.Node.Text)),
		variableKey("password-env", &m.Password),
		variableKey("key-env", &m.Key),
		yamlfile.Key("every", yamlfile.Into(&m.Every, yamlfile.Parsed(parseLength))),
	})
	if err != nil {
		return nil, err
	}
	return m, m.complete()
}

func (m *Mailbox) complete() error {
	if m.Address == "" || m.Server == "" || m.Password == "" || m.Key == "" {
		return errors.New("mailbox needs address, server, password-env and key-env")
	}
	if name, _, _ := strings.Cut(m.Address, "@"); len(name) > maxMailboxName || strings.Contains(name, "+") {
		return fmt.Errorf("the mailbox's address may have up to %d characters before the @, and no +", maxMailboxName)
	}
	if !strings.Contains(m.Server, ":") {
		m.Server += ":993"
	}
	host, port, err := net.SplitHostPort(m.Server)
	if err != nil || host == "" || port == "" || strings.ContainsAny(m.Server, "/@ ") {
		return errors.New("the mailbox's server takes a host and a port, such as imap.example.com:993")
	}
	m.User = cmp.Or(m.User, m.Address)
	usual := "tls"
	if port == "143" {
		usual = "starttls"
	}
	m.TLS = cmp.Or(strings.ToLower(m.TLS), usual)
	switch {
	case m.TLS == "none" && !isLoopback(host):
		return errors.New("the mailbox's password would travel in the clear: set tls to tls or starttls")
	case m.TLS != "none" && m.TLS != "tls" && m.TLS != "starttls":
		return fmt.Errorf("tls cannot be %s: use one of tls, starttls, none", tidy.Quote(m.TLS))
	}
	return nil
}
