"""The web app. A page only reads, through the services that the API calls; its forms post to the API itself."""
