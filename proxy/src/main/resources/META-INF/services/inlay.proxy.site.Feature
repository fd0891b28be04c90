inlay.proxy.newsroom.NewsroomFeature
