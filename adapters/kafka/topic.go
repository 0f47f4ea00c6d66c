package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/IBM/sarama"
	"github.com/agext/levenshtein"

	"github.com/streambuild/stb/ports/fault"
)

// suggestionDistance is the greatest number of edits that still looks like a typo.
const suggestionDistance = 2

// topic is a topic that exists, on an open connection.
type topic struct {
	name       string
	partitions []int32 // in rising order
	client     sarama.Client
	admin      sarama.ClusterAdmin
}

// Check goes as far as each partition's leader, because a broker may advertise
// another address than the one that it was reached at.
func (s *stream) Check(ctx context.Context) error {
	return s.withTopic(ctx, func(t topic) error {
		_, err := t.edge(sarama.OffsetNewest)
		return err
	})
}

// withTopic connects, finds the topic and calls use.
func (c config) withTopic(ctx context.Context, use func(topic) error) error {
	return c.withClient(ctx, func(client sarama.Client) error {
		partitions, err := client.Partitions(c.topic)
		if errors.Is(err, sarama.ErrUnknownTopicOrPartition) {
			return unknownTopic(client, c.topic)
		}
		if err != nil {
			return requestFault("list the partitions", c.topic, err)
		}
		admin, err := sarama.NewClusterAdminFromClient(client)
		if err != nil {
			return requestFault("find the controller", c.topic, err)
		}
		return use(topic{name: c.topic, partitions: slices.Sorted(slices.Values(partitions)), client: client, admin: admin})
	})
}

func unknownTopic(client sarama.Client, name string) error {
	advice := "create it first, since stb never does"
	topics, err := allTopics(client)
	if near := nearest(name, topics); err == nil && near != "" {
		advice = fmt.Sprintf("did you mean %q?", near)
	}
	return fault.New(fault.NotFound, "the topic %q does not exist; %s", name, advice).At("topic")
}

func allTopics(client sarama.Client) ([]string, error) {
	if err := client.RefreshMetadata(); err != nil {
		return nil, err
	}
	return client.Topics()
}

// nearest returns the candidate that name is most likely a typo of, or "".
func nearest(name string, candidates []string) string {
	best, least := "", suggestionDistance+1
	for _, candidate := range slices.Sorted(slices.Values(candidates)) {
		if distance := levenshtein.Distance(strings.ToLower(name), strings.ToLower(candidate), nil); distance < least {
			best, least = candidate, distance
		}
	}
	return best
}

// requestFault classifies the failure of a request made after logging in.
func requestFault(action, topic string, err error) error {
	code, attribute := fault.Unreachable, "brokers"
	switch _, answered := errors.AsType[sarama.KError](err); {
	case errors.Is(err, sarama.ErrTopicAuthorizationFailed):
		code, attribute = fault.Denied, "topic"
	case errors.Is(err, sarama.ErrGroupAuthorizationFailed):
		code, attribute = fault.Denied, "consumer_group"
	case answered:
		code, attribute = fault.Rejected, ""
	}
	return fault.New(code, "topic %q: cannot %s: %v", topic, action, err).At(attribute)
}
