package llm

import (
	"context"
	"encoding/json"
	"errors"
)

type Client struct{ cfg Config }

func New(cfg Config) (*Client, error)    { return &Client{cfg}, nil }
func (c *Client) Model() string          { return c.cfg.Model }
func (c *Client) Provider() string       { return "" }
func (c *Client) Price() (Price, bool)   { return Price{}, false }
func (c *Client) Window() int            { return DefaultWindow }
func (c *Client) Bound(Request) Usage    { return Usage{} }
func (c *Client) Estimate(Request) Usage { return Usage{} }
func (c *Client) Chat(context.Context, Request) (Reply, Usage, error) {
	return Reply{}, Usage{}, errors.ErrUnsupported
}
func (c *Client) BoundEmbed([]string) Usage { return Usage{} }
func (c *Client) Embed(context.Context, []string) ([][]float32, Usage, error) {
	return nil, Usage{}, errors.ErrUnsupported
}
func (c *Client) Check(context.Context) error     { return errors.ErrUnsupported }
func ExtractJSON(string) (json.RawMessage, error) { return nil, errors.ErrUnsupported }
