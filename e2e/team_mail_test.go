//go:build unix

package e2e

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/foray/foray/internal/testenv"
)

// dovecotSettings runs every part of Dovecot as one ordinary user.
const dovecotSettings = `
base_dir = DIR/run
state_dir = DIR/state
log_path = /dev/stderr
protocols = imap
listen = 127.0.0.1
default_login_user = USER
default_internal_user = USER
default_internal_group = GROUP
first_valid_uid = 1
mail_location = maildir:DIR/mail
ssl_cert = <DIR/cert
ssl_key = <DIR/key
passdb {
  driver = static
  args = password=open-sesame
}
userdb {
  driver = static
  args = uid=USER gid=GROUP home=DIR
}
service anvil {
  chroot =
}
service imap-login {
  chroot =
  inet_listener imap {
    port = PLAIN_PORT
  }
  inet_listener imaps {
    port = TLS_PORT
  }
}
`

// dovecot is a real IMAP server with one mailbox. Its first address also offers STARTTLS.
type dovecot struct {
	t              *testing.T
	plain, tls, ca string
}

func newDovecot(t *testing.T) dovecot {
	program, certs := testenv.Program(t, "dovecot", "/usr/sbin/dovecot"), testenv.NewCerts(t)
	owner, err := user.Current()
	if os.Geteuid() == 0 { // Dovecot reads no mail as root
		owner, err = user.Lookup("nobody")
	}
	must(t, err)
	group, err := user.LookupGroupId(owner.Gid)
	must(t, err)
	uid, _ := strconv.Atoi(owner.Uid)
	gid, _ := strconv.Atoi(owner.Gid)
	dir, err := os.MkdirTemp("/tmp", "imap") //nolint:usetesting // its owner must reach it, and a socket's path is short
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	must(t, os.Chown(dir, uid, gid))
	plain, secure := testenv.FreePort(t), testenv.FreePort(t)
	settings := strings.NewReplacer(
		"DIR", dir, "USER", owner.Username, "GROUP", group.Name, "PLAIN_PORT", plain, "TLS_PORT", secure,
	).Replace(dovecotSettings)
	files := map[string]string{"conf": settings, "cert": fileText(t, certs.Cert), "key": fileText(t, certs.Key)}
	for name, text := range files {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	must(t, err)
	defer log.Close()
	must(t, log.Chown(uid, gid))
	cmd := exec.Command(program, "-F", "-c", filepath.Join(dir, "conf"))
	cmd.Stderr = log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	})
	d := dovecot{t, "127.0.0.1:" + plain, "127.0.0.1:" + secure, certs.CA}
	eventually(t, "Dovecot listens", func() bool {
		if said := fileText(t, log.Name()); strings.Contains(said, "Fatal") {
			t.Fatal(said)
		}
		conn, err := net.Dial("tcp", d.plain)
		return err == nil && conn.Close() == nil
	})
	return d
}

func (d dovecot) session(use func(*imapclient.Client)) {
	c, err := imapclient.DialInsecure(d.plain, nil)
	must(d.t, err)
	defer c.Close()
	must(d.t, c.Login("foray@example.com", "open-sesame").Wait())
	use(c)
}

// receive puts messages into the mailbox.
func (d dovecot) receive(flags []imap.Flag, messages ...string) {
	d.session(func(c *imapclient.Client) {
		for _, m := range messages {
			m = strings.ReplaceAll(m, "\n", "\r\n")
			adding := c.Append("INBOX", int64(len(m)), &imap.AppendOptions{Flags: flags})
			_, err := adding.Write([]byte(m))
			must(d.t, err)
			must(d.t, adding.Close())
			_, err = adding.Wait()
			must(d.t, err)
		}
	})
}

// awaitUnread waits until all but so many messages have been handled.
func (d dovecot) awaitUnread(n uint32) {
	d.t.Helper()
	d.session(func(c *imapclient.Client) {
		eventually(d.t, fmt.Sprint(n, " messages are unread"), func() bool {
			status, err := c.Status("INBOX", &imap.StatusOptions{NumUnseen: true}).Wait()
			must(d.t, err)
			return *status.NumUnseen == n
		})
	})
}

func mailOf(from, to, text string, headers ...string) string {
	return fmt.Sprintf("From: %s\nTo: %s\nSubject: Re: it\nMessage-ID: <%s@example.com>\n%s\n%s\n",
		from, to, rand.Text(), strings.Join(append(headers, ""), "\n"), text)
}

// replyFrom is a reply as a mail program would write it.
func (m arrivedMail) replyFrom(from, text string, headers ...string) string {
	text += "\n\nOn Mon, 5 Jan 2026 at 09:00, Foray <foray@example.com> wrote:\n"
	text += "> " + strings.ReplaceAll(m.Text, "\n", "\n> ")
	return mailOf(from, m.Headers["reply-to"], text, headers...)
}

// arrived returns the mails so far to one recipient alone that have all the texts.
func (s mailServer) arrived(to string, texts ...string) (mails []arrivedMail) {
	for line := range strings.Lines(s.stdout.String()) {
		var m arrivedMail
		if json.Unmarshal([]byte(line), &m) == nil && slices.Equal(m.Recipients, []string{to}) && holdsAll(m.Text, texts) {
			mails = append(mails, m)
		}
	}
	return mails
}

func (s mailServer) awaitMail(to string, texts ...string) arrivedMail {
	s.t.Helper()
	eventually(s.t, fmt.Sprintf("%s has a mail with %q", to, texts), func() bool { return s.arrived(to, texts...) != nil })
	return s.arrived(to, texts...)[0]
}
