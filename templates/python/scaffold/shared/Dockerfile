FROM python:3.13-slim
WORKDIR /app
COPY . .
RUN pip install --no-cache-dir . && install --directory --owner nobody /data
USER nobody
ENV HOST=0.0.0.0 PORT=8000 DATABASE_URL=sqlite:/data/tasks.db
VOLUME /data
EXPOSE 8000
CMD ["python", "-m", "agent"]
