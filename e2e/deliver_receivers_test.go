package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/foray/foray/internal/testenv"
)

var deliveryKey = "whsec_" + strings.Repeat("k3Y+", 10)

// receiver takes webhooks at /hook, and drops those whose id it knows. Anywhere
// else it is Slack, for which every post is a new one.
type receiver struct {
	url string

	mu       sync.Mutex
	requests int
	effects  []effect
}

type effect struct{ id, body string }

// newReceiver keeps its answers back, after the effect, while h holds. h may be nil.
func newReceiver(t testing.TB, h *hold) *receiver {
	r := &receiver{}
	verifier, err := standardwebhooks.NewWebhook(deliveryKey)
	must(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		if err := verifier.Verify(body, req.Header); err != nil && req.URL.Path == "/hook" {
			t.Errorf("a webhook is not signed: %v", err)
		}
		got := effect{req.Header.Get("webhook-id"), string(body)}
		r.mu.Lock()
		r.requests++
		if got.id == "" || !slices.ContainsFunc(r.effects, func(e effect) bool { return e.id == got.id }) {
			r.effects = append(r.effects, got)
		}
		r.mu.Unlock()
		if h != nil {
			h.wait(req.Context())
		}
		_, _ = io.WriteString(w, "ok")
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

// want requires so many requests and effects, and returns the effects.
func (r *receiver) want(t testing.TB, requests, effects int) []effect {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.requests != requests || len(r.effects) != effects {
		t.Fatalf("%d requests had %d effects, want %d and %d: %v", r.requests, len(r.effects), requests, effects, r.effects)
	}
	return slices.Clone(r.effects)
}

// mailServerScript serves STARTTLS with LOGIN on one port and TLS with PLAIN on
// another. It prints the ports, then each mail as Python's parser reads it.
const mailServerScript = `
import asyncio, email, email.policy, json, ssl, sys
from aiosmtpd.smtp import SMTP, AuthResult

class Printer:
    async def handle_DATA(self, server, session, envelope):
        m = email.message_from_bytes(envelope.content, policy=email.policy.strict)
        print(json.dumps({
            "recipients": envelope.rcpt_tos, "login": bool(session.authenticated),
            "headers": {k.lower(): str(v) for k, v in m.items()},
            "text": m.get_body().get_content(),
            "files": {a.get_filename(): a.get_payload(decode=True).decode(errors="replace")
                      for a in m.iter_attachments()},
        }), flush=True)
        return "250 OK"

def login(server, session, envelope, mechanism, data):
    return AuthResult(success=(data.login, data.password) == (b"foray", b"open sesame"), handled=False)

async def main():
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(*sys.argv[1:])
    def smtp(**more):
        return lambda: SMTP(Printer(), hostname="mail.test", authenticator=login, **more)
    serve = asyncio.get_running_loop().create_server
    servers = [
        await serve(smtp(tls_context=tls, require_starttls=True, auth_exclude_mechanism=["PLAIN"]), "127.0.0.1", 0),
        await serve(smtp(auth_require_tls=False), "127.0.0.1", 0, ssl=tls),
    ]
    print(*(s.sockets[0].getsockname()[1] for s in servers), flush=True)
    await asyncio.Future()

asyncio.run(main())
`

// mailServer is aiosmtpd, with the certificate of an authority of its own.
type mailServer struct {
	*process
	ca, startTLS, tls string
}

type arrivedMail struct {
	Recipients     []string
	Login          bool
	Headers, Files map[string]string
	Text           string
}

func newMailServer(d desk) mailServer {
	python, certs := filepath.Join(filepath.Dir(testenv.Program(d.t, "aiosmtpd")), "python3"), testenv.NewCerts(d.t)
	p := d.launch(python, "-c", mailServerScript, certs.Cert, certs.Key)
	p.awaitOutput(&p.stdout, func(said string) bool { return strings.Contains(said, "\n") })
	ports := strings.Fields(p.stdout.String())
	return mailServer{p, certs.CA, "127.0.0.1:" + ports[0], "127.0.0.1:" + ports[1]}
}

// stop ends the server, and returns all that it has accepted.
func (s mailServer) stop() (mails []arrivedMail) {
	s.kill()
	for _, line := range slices.Collect(strings.Lines(s.stdout.String()))[1:] {
		var m arrivedMail
		must(s.t, json.Unmarshal([]byte(line), &m))
		mails = append(mails, m)
	}
	return mails
}
