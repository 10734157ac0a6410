package api

import "github.com/foray/foray/proto/foray/v1/forayv1connect"

// Operations returns the deployment's methods as they are, with the token and no retries.
func (c *Client) Operations() forayv1connect.ForayServiceClient { return c.api }
