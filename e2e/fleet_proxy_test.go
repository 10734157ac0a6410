//go:build unix

package e2e

import (
	"bytes"
	"net"
	"sync"
	"testing"
)

// proxy is a loopback address that outlives the server behind it, and whose
// connections can be cut.
type proxy struct {
	addr string
	// target returns where the server listens now, or "" while it is down.
	target func() string

	mu    sync.Mutex
	links map[*link]bool
	// muted picks, by what the client said first, the links that get no replies.
	muted func(greeting []byte) bool
	// overhear, if set, is shown what clients send.
	overhear func([]byte)
	// stalled is locked while replies are held back.
	stalled sync.RWMutex
}

type link struct {
	client, server net.Conn
	greeting       []byte
}

func (l *link) close() {
	_ = l.client.Close()
	_ = l.server.Close()
}

func newProxy(t testing.TB, target func() string) *proxy {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	p := &proxy{addr: l.Addr().String(), target: target, links: map[*link]bool{}}
	t.Cleanup(func() {
		_ = l.Close()
		p.cut()
	})
	go func() {
		for client, err := l.Accept(); err == nil; client, err = l.Accept() {
			go p.carry(client)
		}
	}()
	return p
}

func (p *proxy) carry(client net.Conn) {
	defer client.Close()
	target := p.target()
	if target == "" {
		return
	}
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	l := &link{client: client, server: server}
	p.mu.Lock()
	p.links[l] = true
	p.mu.Unlock()
	go p.pump(l, server, client, func(data []byte) bool {
		l.greeting = append(l.greeting, data[:min(len(data), 256-len(l.greeting))]...)
		if p.overhear != nil {
			p.overhear(data)
		}
		return true
	})
	p.pump(l, client, server, func([]byte) bool { return p.muted == nil || !p.muted(l.greeting) })
}

// pump copies what passes, which is called with p.mu held, lets through.
func (p *proxy) pump(l *link, to, from net.Conn, passes func([]byte) bool) {
	buf := make([]byte, 32<<10)
	for {
		n, err := from.Read(buf)
		if from == l.server {
			p.awaitFlow()
		}
		p.mu.Lock()
		passed := passes(buf[:n])
		p.mu.Unlock()
		if passed && err == nil {
			_, err = to.Write(buf[:n])
		}
		if err != nil {
			break
		}
	}
	l.close()
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.links, l)
}

// mute loses the replies to every client whose first words hold greeting, until
// the next cut. What the clients send still arrives.
func (p *proxy) mute(greeting string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.muted = func(said []byte) bool { return bytes.Contains(said, []byte(greeting)) }
}

// stallAfter holds back all replies once a client has sent some words, until
// resume. It then closes the channel that it returns.
func (p *proxy) stallAfter(words string) <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	said := make(chan struct{})
	p.overhear = func(data []byte) {
		if bytes.Contains(data, []byte(words)) {
			p.overhear = nil
			p.stalled.Lock()
			close(said)
		}
	}
	return said
}

func (p *proxy) resume() { p.stalled.Unlock() }

func (p *proxy) awaitFlow() {
	p.stalled.RLock()
	defer p.stalled.RUnlock()
}

// cut closes every connection. New ones work.
func (p *proxy) cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		l.close()
	}
	p.muted = nil
}
