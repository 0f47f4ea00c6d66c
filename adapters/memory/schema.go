package memory

import "github.com/streambuild/stb/ports/plugin"

func warehouseSchema() plugin.Schema {
	return plugin.Schema{Attributes: []plugin.Attribute{
		{Name: "address", Type: plugin.TypeString, Required: true, Description: "The server's host:port."},
		{Name: "tls", Type: plugin.TypeBool, Description: "Whether to connect with TLS."},
		{Name: "ca_file", Type: plugin.TypeString, Description: "The certificates to trust."},
		{Name: "username", Type: plugin.TypeString, Description: "The user to connect as."},
		{Name: "password", Type: plugin.TypeString, Secret: true, Description: "The user's password."},
		{Name: "settings", Type: plugin.TypeStringMap, Description: "Settings for every statement."},
		{Name: "pause_sources", Type: plugin.TypeBool, Description: "Whether an apply may pause consumers."},
	}}
}

func sourceSchema() plugin.Schema {
	sasl := []plugin.Attribute{
		{
			Name: "mechanism", Type: plugin.TypeString, Description: "How to authenticate.",
			OneOf: []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"},
		},
		{Name: "username", Type: plugin.TypeString, Required: true, Description: "The user to connect as."},
		{Name: "password", Type: plugin.TypeString, Required: true, Secret: true, Description: "The user's password."},
	}
	tls := []plugin.Attribute{
		{Name: "ca_file", Type: plugin.TypeString, Description: "The certificates to trust."},
		{Name: "cert_file", Type: plugin.TypeString, Description: "The client's certificate."},
		{Name: "key_file", Type: plugin.TypeString, Description: "The client's private key."},
		{Name: "insecure_skip_verify", Type: plugin.TypeBool, Description: "Whether to accept any certificate."},
	}
	return plugin.Schema{
		Attributes: []plugin.Attribute{
			{Name: "brokers", Type: plugin.TypeStrings, Required: true, Description: "Each broker's host:port."},
			{Name: "topic", Type: plugin.TypeString, Required: true, Description: "The topic to read."},
			{Name: "consumer_group", Type: plugin.TypeString, Description: "The group that keeps the progress."},
			{Name: "settings", Type: plugin.TypeStringMap, Description: "More settings for the consumer."},
			{Name: "ingest", Type: plugin.TypeString, OneOf: []string{"engine", "stb"}, Description: "Who reads the topic."},
		},
		Blocks: []plugin.Block{
			{Name: "sasl", Description: "Authenticates with SASL.", Schema: plugin.Schema{Attributes: sasl}},
			{Name: "tls", Description: "Connects with TLS.", Schema: plugin.Schema{Attributes: tls}},
		},
	}
}

func auditSchema() plugin.Schema {
	return plugin.Schema{Attributes: []plugin.Attribute{
		{Name: "sql", Type: plugin.TypeQuery, Description: "A query whose every row is a violation."},
		{Name: "model", Type: plugin.TypeQuery, Description: "The model whose columns are checked."},
		{Name: "not_null", Type: plugin.TypeStrings, Description: "Columns that must not be NULL."},
		{Name: "unique", Type: plugin.TypeStrings, Description: "Columns in which no value may repeat."},
		{Name: "accepted_values", Type: plugin.TypeStringLists, Description: "The values that each column may have."},
	}, Blocks: []plugin.Block{
		{Name: "freshness", Description: "The newest row must be recent.", Schema: plugin.Schema{Attributes: []plugin.Attribute{
			{Name: "column", Type: plugin.TypeString, Required: true, Description: "Each row's time."},
			{Name: "max_age", Type: plugin.TypeString, Required: true, Description: "How old the newest may be."},
		}}},
		{Name: "relationships", Repeatable: true, Description: "Each value must exist elsewhere.", Schema: plugin.Schema{Attributes: []plugin.Attribute{
			{Name: "column", Type: plugin.TypeString, Required: true, Description: "The column that refers to another table."},
			{Name: "to", Type: plugin.TypeQuery, Required: true, Description: "That table."},
			{Name: "field", Type: plugin.TypeString, Description: "Its column."},
		}}},
	}}
}

func sqliteSchema() plugin.Schema {
	return plugin.Schema{Attributes: []plugin.Attribute{{Name: "path", Type: plugin.TypeString, Required: true, Description: "The database file."}}}
}

func postgresSchema() plugin.Schema {
	return plugin.Schema{Attributes: []plugin.Attribute{{Name: "url", Type: plugin.TypeString, Required: true, Secret: true, Description: "The database."}}}
}

func fileSchema() plugin.Schema {
	return plugin.Schema{Attributes: []plugin.Attribute{{Name: "paths", Type: plugin.TypeStrings, Required: true, Description: "The files."}}}
}
