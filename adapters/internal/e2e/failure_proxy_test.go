package e2e

import (
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
)

// faultyLink is a TCP proxy between a project and its server.
type faultyLink struct {
	// deaf makes it swallow all that clients send.
	deaf atomic.Bool
	// swallow, if set, sees what a client sends, and says whether the server must not.
	swallow atomic.Pointer[func(data []byte) bool]

	mu               sync.Mutex
	clients, servers []net.Conn
	speaker          net.Conn // the client that sent last
	severed          []net.Conn
}

// interpose makes stb reach the server through a link. The test's own connection stays direct.
func (p *project) interpose() *faultyLink {
	p.t.Helper()
	listener, err := new(net.ListenConfig).Listen(p.t.Context(), "tcp", "127.0.0.1:0")
	must(p.t, err)
	link, address := &faultyLink{}, p.server.Address
	var accepting sync.WaitGroup
	accepting.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := new(net.Dialer).DialContext(p.t.Context(), "tcp", address)
			if err != nil {
				hangUp(client)
				continue
			}
			link.join(client, server)
		}
	})
	p.t.Cleanup(func() {
		must(p.t, listener.Close())
		accepting.Wait()
		hangUp(slices.Concat(link.clients, link.severed, link.servers)...)
	})
	proxied := *p.server
	proxied.Address = listener.Addr().String()
	p.server = &proxied
	return link
}

// join never tells the server that its client has gone, as a lost network does not.
func (l *faultyLink) join(client, server net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.clients, l.servers = append(l.clients, client), append(l.servers, server)
	// A copy ends with an error whenever either side hangs up.
	go func() { _, _ = io.Copy(client, server) }()
	go func() { _, _ = io.Copy(relay{l, client, server}, client) }()
}

// cut hangs up on every client. New ones may connect.
func (l *faultyLink) cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	hangUp(l.clients...)
	l.clients = nil
}

// sever is a cut as a router makes it. It hangs up on the client that sent last,
// and the idle ones find out only when they next send.
func (l *faultyLink) sever() {
	l.mu.Lock()
	defer l.mu.Unlock()
	hangUp(l.speaker)
	l.clients, l.severed = nil, append(l.severed, l.clients...)
}

// hears reports whether a client that sends is still connected.
func (l *faultyLink) hears(client net.Conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.speaker = client
	return !slices.Contains(l.severed, client)
}

func hangUp(conns ...net.Conn) {
	for _, conn := range conns {
		_ = conn.Close() // Its peer may have gone first.
	}
}

// relay passes on what a client sends, unless the link has a fault.
type relay struct {
	link           *faultyLink
	client, server net.Conn
}

func (w relay) Write(data []byte) (int, error) {
	if !w.link.hears(w.client) {
		hangUp(w.client)
		return 0, net.ErrClosed
	}
	if swallow := w.link.swallow.Load(); w.link.deaf.Load() || swallow != nil && (*swallow)(data) {
		return len(data), nil
	}
	return w.server.Write(data)
}
