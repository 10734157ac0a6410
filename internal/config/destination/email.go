package destination

import (
	"errors"
	"fmt"
	"net"
	"net/mail"
	"strconv"
	"strings"

	"github.com/foray/foray/internal/config/yamlfile"
	"github.com/foray/foray/internal/text/tidy"
)

// The ways to protect a connection to a mail server.
const (
	StartTLS    = "starttls"
	ImplicitTLS = "tls"
	NoTLS       = "none"
)

const (
	maxRecipients = 100
	// maxAnswerers is lower, since each gets a mail of their own for each wait.
	maxAnswerers = 20
)

func (d *Destination) emailFields() []yamlfile.Field {
	return append(d.secretFields("password", d.setPassword),
		yamlfile.Key("server", yamlfile.Into(&d.Server, yamlfile.Parsed(parseServer))),
		yamlfile.Key("tls", yamlfile.Into(&d.TLS, yamlfile.Parsed(oneOf("tls", StartTLS, ImplicitTLS, NoTLS)))),
		yamlfile.Key("user", yamlfile.Into(&d.User, yamlfile.Node.Text)),
		yamlfile.Key("from", yamlfile.Into(&d.From, yamlfile.Parsed(parseSender))),
		yamlfile.Key("to", yamlfile.Each(d.addRecipients)),
	)
}

func (d *Destination) checkEmail(given map[string]bool) error {
	switch {
	case d.Server == "" || d.From == nil || len(d.To) == 0:
		return errors.New("needs server, from and to, such as server: smtp.example.com:587")
	case d.Answers && len(d.To) > maxAnswerers:
		return fmt.Errorf("has answers: true, so it may have up to %d recipients", maxAnswerers)
	case given["user"] != given["password"]:
		return errors.New("needs both user and password-env, or neither")
	case d.TLS == NoTLS && given["user"] && !isLoopback(d.Server):
		return errors.New("would send its password in the clear: set tls to starttls or tls")
	}
	return nil
}

func defaultTLS(server string) string {
	switch {
	case strings.HasSuffix(server, ":465"):
		return ImplicitTLS
	case isLoopback(server):
		return NoTLS
	}
	return StartTLS
}

func isLoopback(server string) bool {
	host, _, _ := net.SplitHostPort(server)
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

func (d *Destination) setPassword(s string) error {
	d.Secret = s
	return nil
}

// parseServer returns a host and a port, which is 587 unless one is given.
func parseServer(s string) (string, error) {
	if !strings.Contains(s, ":") {
		s += ":587"
	}
	host, portText, splitErr := net.SplitHostPort(s)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if splitErr != nil || portErr != nil || port == 0 || host == "" || strings.ContainsAny(host, "/@ ") {
		return "", errors.New("server takes a host and a port, such as smtp.example.com:587")
	}
	return s, nil
}

func parseSender(s string) (*mail.Address, error) {
	sender, err := mail.ParseAddress(s)
	if err != nil {
		return nil, badAddress(s)
	}
	return sender, nil
}

func (d *Destination) addRecipients(n yamlfile.Node) error {
	list, err := mail.ParseAddressList(n.Value)
	if err != nil {
		return badAddress(n.Value)
	}
	d.To = append(d.To, list...)
	if len(d.To) > maxRecipients {
		return fmt.Errorf("there are more than %d recipients: send to a mailing list", maxRecipients)
	}
	return nil
}

func badAddress(s string) error {
	return fmt.Errorf("%s is not an e-mail address: write ann@example.com or Ann <ann@example.com>", tidy.Quote(s))
}
