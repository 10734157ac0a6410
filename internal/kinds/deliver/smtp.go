package deliver

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/mail"
	"net/textproto"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/wneessen/go-mail/smtp"

	"github.com/foray/foray/internal/config/destination"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/workers"
)

// submit hands a mail to the destination's server, and returns the recipients
// that the server refused for good. The other recipients still get their copy.
func submit(ctx context.Context, d *destination.Destination, id string, encoded []byte) (rejected []string, err error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", d.Server)
	if err != nil {
		return nil, connectError(d.Server, err)
	}
	defer conn.Close()
	stopWatching := context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer stopWatching()
	c, err := handshake(conn, d)
	if err == nil {
		err = c.Mail(envelope(d.From))
	}
	if err != nil {
		return nil, smtpError(d, err)
	}
	for _, to := range d.To {
		err := c.Rcpt(envelope(to))
		if reply := replyOf(err); reply != nil && reply.Code >= 500 && len(rejected) < len(d.To)-1 {
			rejected = append(rejected, fmt.Sprintf("%s (%d %s)", to.Address, reply.Code, display.Clip(reply.Msg, 100)))
		} else if err != nil {
			return nil, smtpError(d, err)
		}
	}
	body, err := c.Data()
	if err == nil {
		_, err = body.Write(encoded)
	}
	if err != nil {
		return nil, smtpError(d, err)
	}
	// Closing sends the dot that commits the mail. From here on, only a reply shows what became of it.
	err = body.Close()
	if replyOf(err) != nil {
		return nil, smtpError(d, err)
	}
	if err != nil {
		return nil, unknownOutcome(fmt.Errorf("%s did not confirm the Message-ID that starts with %s: %w", d.Server, id, err))
	}
	_ = conn.SetDeadline(time.Now().Add(5 * time.Second))
	_ = c.Quit() // the mail is accepted whatever becomes of this
	return rejected, nil
}

// handshake opens a session, protects it and logs in.
func handshake(conn net.Conn, d *destination.Destination) (*smtp.Client, error) {
	host, _, _ := net.SplitHostPort(d.Server)
	secure := &tls.Config{ServerName: host}
	if d.TLS == destination.ImplicitTLS {
		conn = tls.Client(conn, secure)
	}
	c, err := smtp.NewClient(conn, host)
	if err != nil {
		return nil, err
	}
	name, _ := os.Hostname() // some relays refuse "localhost"
	if err := c.Hello(cmp.Or(name, "localhost")); err != nil {
		return nil, err
	}
	if d.TLS == destination.StartTLS {
		if offered, _ := c.Extension("STARTTLS"); !offered {
			const wayOut = "to send in the clear, set tls: none"
			return nil, refused("not delivered: %s does not offer STARTTLS (%s)", d.Server, wayOut)
		}
		if err := c.StartTLS(secure); err != nil {
			return nil, err
		}
	}
	if d.User == "" {
		return c, nil
	}
	return c, signIn(c, d, host)
}

// withoutPassword is the way out when a server takes no password.
const withoutPassword = "foray has no OAuth, so have SMTP passwords allowed for this mailbox, or send through a relay"

func signIn(c *smtp.Client, d *destination.Destination, host string) error {
	_, offered := c.Extension("AUTH")
	var auth smtp.Auth
	// The settings allow a password in the clear only on loopback.
	switch mechanisms := strings.Fields(strings.ToUpper(offered)); {
	case slices.Contains(mechanisms, "PLAIN"):
		auth = smtp.PlainAuth("", d.User, d.Secret, host, true)
	case slices.Contains(mechanisms, "LOGIN"):
		auth = smtp.LoginAuth(d.User, d.Secret, host, true)
	case slices.Contains(mechanisms, "CRAM-MD5"):
		auth = smtp.CRAMMD5Auth(d.User, d.Secret)
	case len(mechanisms) > 0:
		mechanism := display.Clip(offered, 60)
		return refused("not delivered: %s takes no password, only %s (%s)", d.Server, mechanism, withoutPassword)
	default:
		const wayOut = "set tls: starttls, or remove user"
		return refused("not delivered: %s takes no password on this connection (%s)", d.Server, wayOut)
	}
	err := c.Auth(auth)
	reply := replyOf(err)
	if reply == nil || reply.Code < 500 {
		return err
	}
	answer := fmt.Sprintf("%d %s", reply.Code, display.Clip(reply.Msg, 90))
	// Microsoft 365 gives 5.7.139 or 5.7.30 when a policy forbids passwords, and 534 asks for another mechanism.
	if status, _, _ := strings.Cut(reply.Msg, " "); status == "5.7.139" || status == "5.7.30" || reply.Code == 534 {
		return refused("not delivered: %s refuses sign-in by password (%s): %s", d.Server, withoutPassword, answer)
	}
	return refused("not delivered: %s refused the sign-in (check user and password): %s", d.Server, answer)
}

func envelope(a *mail.Address) string { return (&mail.Address{Address: a.Address}).String() }

func replyOf(err error) *textproto.Error {
	reply, _ := errors.AsType[*textproto.Error](err)
	return reply
}

// smtpError is the error of a failure that leaves the server without the mail.
func smtpError(d *destination.Destination, err error) error {
	if _, classified := errors.AsType[*workers.ToolError](err); classified {
		return err
	}
	if reply := replyOf(err); reply != nil && reply.Code >= 500 {
		return refused("not delivered: %s answered %d %s (check the destination's settings)",
			d.Server, reply.Code, display.Clip(reply.Msg, 200))
	}
	return connectError(d.Server, err)
}
