package kafka

import (
	"context"
	"errors"
	"slices"

	"github.com/IBM/sarama"
	"github.com/hashicorp/go-hclog"

	"github.com/streambuild/stb/ports/fault"
)

// withClient calls use with a client of the cluster, and closes it afterwards.
func (c config) withClient(ctx context.Context, use func(sarama.Client) error) (err error) {
	ctx, disconnect := context.WithCancel(ctx)
	defer disconnect()
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = ctx.Err() // The broken connection is only its symptom.
		}
	}()

	settings, err := c.clientConfig(ctx)
	if err != nil {
		return err
	}
	seed, err := c.findSeed(ctx)
	if err != nil {
		return err
	}
	hclog.FromContext(ctx).Debug("reached a broker", "broker", seed, "topic", c.topic)
	client, err := sarama.NewClient([]string{seed}, settings)
	if err != nil {
		return err
	}
	return errors.Join(use(client), client.Close())
}

// findSeed returns the first broker that answers. sarama's client would try one
// after the other, and drop the reasons why they failed.
func (c config) findSeed(ctx context.Context) (string, error) {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	settings, err := c.clientConfig(ctx)
	if err != nil {
		return "", err
	}

	failures := make([]*fault.Error, len(c.brokers))
	finished := make(chan int, len(c.brokers))
	for i, address := range c.brokers {
		go func() {
			if err := askBroker(address, settings, c.askForTopic); err != nil {
				failures[i] = c.diagnose(ctx, address, settings.Net.TLS.Config, err)
			}
			finished <- i
		}()
	}
	for range c.brokers {
		if i := <-finished; failures[i] == nil {
			return c.brokers[i], nil
		}
	}
	return "", summarize(failures)
}

// askBroker puts one question to one broker, on a connection of its own.
func askBroker(address string, settings *sarama.Config, ask func(*sarama.Broker) error) error {
	broker := sarama.NewBroker(address)
	if err := broker.Open(settings); err != nil {
		return err
	}
	if _, err := broker.Connected(); err != nil {
		return err
	}
	defer func() { _ = broker.Close() }() // The answer is all that matters.
	return ask(broker)
}

// askForTopic needs a login where the broker wants one. It succeeds whether or
// not the topic exists.
func (c config) askForTopic(broker *sarama.Broker) error {
	request := sarama.NewMetadataRequest(sarama.DefaultVersion, []string{c.topic})
	request.AllowAutoTopicCreation = false
	_, err := broker.GetMetadata(request)
	return err
}

// summarize prefers a broker's refusal to another's silence, because the
// warehouse may reach a broker that stb cannot, but would be refused alike.
func summarize(failures []*fault.Error) error {
	if i := slices.IndexFunc(failures, func(f *fault.Error) bool { return f.Code != fault.Unreachable }); i >= 0 {
		return failures[i]
	}
	summary := *failures[0]
	for _, failure := range failures[1:] {
		summary.Message += "; " + failure.Message
	}
	return &summary
}
