package backend

import (
	"context"
	"net/http/httptrace"
	"sync/atomic"
)

// Connection tells a request that never left from one whose answer was lost.
type Connection struct{ made atomic.Bool }

// Observe returns the context for the request.
func (c *Connection) Observe(ctx context.Context) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { c.made.Store(true) }})
}

// Made reports whether the request may have reached the server.
func (c *Connection) Made() bool { return c.made.Load() }
